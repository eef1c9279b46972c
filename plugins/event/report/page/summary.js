// The parts that never change: how the job ended, its totals, and who stands out.

const NAMED_FINDINGS = 3;

function drawHeading({report, ranks}) {
  const command = report.command.join(" ") || "No rank was started";
  const verdict =
    report.exit === 0 ? "Succeeded" : report.limit_exceeded ? "Limit exceeded" : "Failed";
  const facts = [
    ranks.length &&
      `${describeCount(ranks.length, "rank")} on ${describeCount(report.hosts.length, "host")}`,
    report.spawned_jobs.length && describeCount(report.spawned_jobs.length, "spawned job"),
    new Date(report.start_time * 1000).toLocaleString(undefined, {
      dateStyle: "medium",
      timeStyle: "long",
    }),
  ];
  document.title = `${shorten(command, 60)} – job report`;
  show(
    "heading",
    html(
      "span",
      {class: `badge ${report.exit === 0 ? "ok" : "failed"}`},
      `${verdict}, exit ${report.exit}`,
    ),
    html("span", {class: "soft"}, facts.filter(Boolean).join(" · ")),
    html("h1", {}, command),
    report.cause && html("p", {class: "cause"}, report.cause),
  );
}

function census(ranks) {
  return OUTCOME_ORDER.map(outcome => [
    ranks.filter(rank => rank.outcome === outcome).length,
    outcome,
  ])
    .filter(([count]) => count)
    .map(([count, outcome]) => `${count.toLocaleString("en")} ${outcome.replace("_", " ")}`)
    .join(", ");
}

function drawTiles({report, ranks}) {
  const {spread} = report,
    sumOf = key => describeMeasure(key, spread[key].sum);
  const tile = (title, value, detail) =>
    html(
      "div",
      {class: "tile"},
      html("span", {class: "soft"}, title),
      html("b", {}, value),
      html("span", {class: "soft"}, detail),
    );
  show(
    "tiles",
    tile("Wall time", describeTime(report.walltime), `ranks: ${census(ranks)}`),
    tile(
      "CPU time",
      sumOf("cput"),
      spread.walltime.sum &&
        `${(spread.cput.sum / spread.walltime.sum).toFixed(2)} cores a rank, on average`,
    ),
    tile(
      "Peak memory of a rank",
      describeMeasure("max_rss", spread.max_rss.max),
      `all peaks add up to ${sumOf("max_rss")}`,
    ),
    tile("Written", sumOf("written_bytes"), `and ${sumOf("read_bytes")} read`),
  );
}

function drawFindings({findings}, view) {
  const line = finding =>
    html(
      "div",
      {},
      html("button", {onclick: () => view.choose(finding.rank)}, rankPlace(finding.rank)),
      html("span", {class: "soft"}, `: ${describeFinding(finding)}`),
    );
  show(
    "findings",
    findings.map(group => [
      html("b", {class: toneOf(group[0])}, KINDS[group[0].kind]),
      html(
        "div",
        {},
        group.slice(0, NAMED_FINDINGS).map(line),
        group.length > NAMED_FINDINGS &&
          html(
            "span",
            {class: "soft"},
            `and ${describeCount(group.length - NAMED_FINDINGS, "more rank")}`,
          ),
      ),
    ]),
    !findings.length &&
      html("p", {class: "soft"}, "No rank failed, and none differs much from the others."),
  );
}

// Its first `texts` columns are text, and the others figures.
function showTable(id, texts, headings, rows) {
  const row = (tag, cells) =>
    html(
      "tr",
      {},
      cells.map((cell, i) => html(tag, {class: i < texts ? "text" : null}, cell)),
    );
  show(
    id,
    row("th", headings),
    rows.map(cells => row("td", cells)),
  );
}

function drawSummary(model, view) {
  const {spread, spawned_jobs: spawned, dropped_events: dropped} = model.report;
  drawTiles(model);
  drawFindings(model, view);
  showTable(
    "spread",
    1,
    ["", "Least", "Median", "Most", "Sum"],
    Object.entries(MEASURES).map(([key, {title}]) => [
      title,
      ...["min", "median", "max", "sum"].map(name => describeMeasure(key, spread[key][name])),
    ]),
  );
  byId("spawned").hidden = !spawned.length;
  showTable(
    "jobs",
    3,
    ["Job", "Command", "Cause", "Parent", "Ranks", "Start", "Wall time", "Exit"],
    spawned.map(job =>
      [
        job.job,
        job.command.join(" "),
        job.cause,
        job.parent,
        job.ranks.length,
        describeMeasure("walltime", job.start),
        describeTime(job.walltime),
        job.exit,
      ].map(cell => String(cell ?? "–")),
    ),
  );
  show(
    "notes",
    "Click a rank to follow it in the plots. A rank's figures include its descendants. ",
    "The plots come from samples, so they may miss a brief peak. ",
    dropped && `${describeCount(dropped, "event")} came too fast to be recorded.`,
  );
}
