// The table of ranks, which sorts, filters, and shows a part at a time.

const ROWS_AT_A_TIME = 50;
const OUTCOME_ORDER = ["ok", "not_started", "stopped", "lost", "failed"];

function rankColumns(model) {
  const measureColumn = ([key, {title}]) => ({
    title,
    order: rank => rank[key],
    text: rank => describeMeasure(key, rank[key]),
    isWorstHigh: true,
    tone: rank => (rank.findings.some(({field}) => field === key) ? "meter odd" : "meter"),
    share: rank => rank[key] / model.report.spread[key].max || 0,
  });
  return [
    {title: "Rank", order: rank => rank.index, text: rowNumber},
    {title: "Host", order: rank => rank.host, isText: true},
    {title: "PID", order: rank => rank.pid},
    {title: "CPUs", order: rank => rank.cpus, isText: true},
    {
      title: "Outcome",
      order: rank => OUTCOME_ORDER.indexOf(rank.outcome),
      text: describeOutcome,
      tone: rank => rank.outcome,
      isText: true,
      isWorstHigh: true,
    },
    ...Object.entries(MEASURES).map(measureColumn),
  ];
}

// What is unknown comes last in both directions.
function sortRanks(ranks, {order}, direction) {
  const {compare} = new Intl.Collator("en", {numeric: true});
  return ranks.sort((first, second) => {
    const a = order(first),
      b = order(second);
    if (a === null || b === null) return (a === null) - (b === null);
    return direction * (typeof a === "string" ? compare(a, b) : a - b);
  });
}

function matches(rank, filter) {
  return (
    rowNumber(rank) === filter ||
    `${rank.host} ${describeOutcome(rank)}`.toLowerCase().includes(filter)
  );
}

function headingCell(view, column, index) {
  const isSorted = index === view.sortBy,
    isRising = view.direction > 0;
  const direction = isSorted ? -view.direction : column.isWorstHigh ? -1 : 1;
  return html(
    "th",
    {
      class: column.isText ? "text" : null,
      "aria-sort": isSorted ? (isRising ? "ascending" : "descending") : null,
    },
    html(
      "button",
      {onclick: () => view.changeTable({sortBy: index, direction})},
      column.title,
      isSorted && (isRising ? " ▲" : " ▼"),
    ),
  );
}

function rankCell(rank, column) {
  const text = String((column.text ?? column.order)(rank) ?? "–");
  return html(
    "td",
    {
      class: `${column.isText ? "text" : ""} ${column.tone?.(rank) ?? ""}`,
      title: column.isText ? text : null,
      style: column.share ? `--share:${column.share(rank)}` : null,
    },
    text,
  );
}

function drawRanks(model, view) {
  const columns = rankColumns(model);
  const ranks = sortRanks(
    model.ranks.filter(rank => matches(rank, view.filter)),
    columns[view.sortBy],
    view.direction,
  );
  const shown = ranks.slice(0, view.rows);
  show(
    "ranks",
    html(
      "tr",
      {},
      columns.map((column, index) => headingCell(view, column, index)),
    ),
    shown.map(rank =>
      html(
        "tr",
        {class: rank === view.chosen ? "chosen" : null, onclick: () => view.choose(rank)},
        columns.map(column => rankCell(rank, column)),
      ),
    ),
  );
  show(
    "more",
    shown.length < ranks.length &&
      html("button", {onclick: () => view.changeTable({rows: view.rows * 4})}, "Show more"),
    shown.length < model.ranks.length &&
      html("span", {class: "soft"}, `${shown.length} of ${describeCount(ranks.length, "rank")}`),
  );
}
