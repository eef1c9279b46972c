// A row for each rank, shaded by its use. With many ranks a row is the mean of several, and those
// that stand out are drawn over it.

const TIMELINE_HEIGHT = 440;
const NAMED_ROW = 13;
const MARKED_ROW = 7;
const NOTE_HEIGHT = 16;
const FAINTEST = 0.2;

function timelineLayout(model) {
  const width = byId("timeline").clientWidth,
    count = model.ranks.length;
  const height = Math.min(count * 26, TIMELINE_HEIGHT),
    row = height / count;
  const isNamed = row >= NAMED_ROW;
  const left = isNamed ? 14 + 7 * greatest(model.ranks, rank => rowName(rank).length) : 64;
  const right = width < 640 ? 20 : model.findings.length || !isNamed ? 270 : 20;
  return {
    width,
    height: height + 36,
    row,
    isNamed,
    hasNotes: right > 20,
    box: {left, top: 10, width: width - left - right, height},
    middleOf: rank => clamp((rank.index + 0.5) * row, MARKED_ROW / 2, height - MARKED_ROW / 2),
  };
}

function rowNumber(rank) {
  return rank.isSpawned ? `${rank.job}:${rank.rank}` : `${rank.rank}`;
}

function rowName(rank) {
  return `${rowNumber(rank)} · ${shorten(rank.host ?? "?", 14)}`;
}

function paintRow(context, ranks, key, top, y, height) {
  for (let column = 0; column < ranks[0][key].length; column++) {
    let shade = 0;
    for (const rank of ranks)
      if (isFinite(rank[key][column]))
        shade += FAINTEST + (1 - FAINTEST) * Math.min(rank[key][column] / top, 1);
    context.globalAlpha = shade / ranks.length;
    context.fillRect(column, y, 1, height);
  }
}

function heatMap(model, {box, row, isNamed, middleOf}, marked, key, top) {
  const style = Object.entries(box)
    .map(([name, pixels]) => `${name}:${pixels}px`)
    .join(";");
  const canvas = html("canvas", {width: model.columns, height: box.height, style});
  const context = canvas.getContext("2d"),
    together = Math.ceil(1 / row),
    gap = isNamed ? 2 : 0;
  context.fillStyle = getComputedStyle(byId("timeline")).getPropertyValue(`--${key}`);
  for (let first = 0; first < model.ranks.length; first += together) {
    const y = Math.round(first * row),
      end = Math.round((first + together) * row);
    paintRow(
      context,
      model.ranks.slice(first, first + together),
      key,
      top,
      y + gap,
      end - y - 2 * gap,
    );
  }
  for (const rank of row < MARKED_ROW ? marked : []) {
    const y = Math.round(middleOf(rank) - MARKED_ROW / 2);
    context.clearRect(0, y, model.columns, MARKED_ROW);
    paintRow(context, [rank], key, top, y, MARKED_ROW);
  }
  return canvas;
}

function rankAxis(model, {box, row, isNamed, middleOf}) {
  const every = isNamed ? 1 : Math.ceil(roundStep(28 / row));
  return model.ranks
    .filter(rank => rank.index % every === 0)
    .map(rank =>
      label(
        box.left - 8,
        box.top + middleOf(rank),
        "end",
        "soft",
        (isNamed ? rowName : rowNumber)(rank),
      ),
    );
}

function outline(model, {box, row, isNamed, middleOf}, rank, tone) {
  const xOf = time => box.left + (box.width * time) / model.span;
  const height = isNamed ? row - 3 : Math.max(row, MARKED_ROW) + 3;
  const x = xOf(rank.start ?? 0),
    end = xOf(rank.end ?? 0),
    y = box.top + middleOf(rank);
  return svg(
    "g",
    {class: tone},
    ["halo", "trace"].map(stroke =>
      svg("rect", {class: stroke, x, y: y - height / 2, width: Math.max(end - x, 1), height}),
    ),
    ["failed", "lost"].includes(rank.outcome) &&
      svg("path", {class: "trace", d: `M${end + 4},${y - 4}l8,8m0,-8l-8,8`}),
  );
}

// Names in the right margin, pushed apart where their rows are close.
function notes({box, middleOf}, marked, toneFor) {
  const edge = box.left + box.width + 16;
  let free = 0;
  return [...marked]
    .sort((a, b) => a.index - b.index)
    .map((rank, i) => {
      const y = Math.min(
        Math.max(middleOf(rank), free),
        box.height - (marked.length - 1 - i) * NOTE_HEIGHT,
      );
      const why = KINDS[rank.findings[0]?.kind]?.toLowerCase() ?? "chosen";
      free = y + NOTE_HEIGHT;
      return svg(
        "g",
        {class: toneFor(rank)},
        svg("path", {
          class: "thin",
          d: `M${edge},${box.top + middleOf(rank)}L${edge + 14},${box.top + y}`,
        }),
        label(edge + 18, box.top + y, "start", null, `${rowName(rank)}: ${why}`),
      );
    });
}

function explainRank(model, rank, column) {
  const now = describeTime((column + 0.5) * model.step);
  return [
    html("b", {}, rankPlace(rank)),
    html("div", {class: rank.outcome}, rank.cause ?? describeOutcome(rank)),
    Object.entries(SIGNALS).map(
      ([key, {title, describe}]) =>
        isFinite(rank[key][column]) && tipRow(`${title} at ${now}`, describe(rank[key][column])),
    ),
    Object.entries(MEASURES).map(([key, {title}]) =>
      tipRow(title, describeMeasure(key, rank[key])),
    ),
  ];
}

// A brief spike must not wash out the rest, so the scale ends below the highest columns.
function shadeTop(model, key) {
  const highs = Float32Array.from(model.bands[key].most.filter(isFinite)).sort();
  const top = Math.max(highs[Math.floor(highs.length * 0.9)] ?? 0, SIGNALS[key].floor);
  return key === "cpu" ? Math.round(top) : top;
}

function drawTimeline(model, view) {
  const layout = timelineLayout(model),
    {box, row} = layout,
    key = view.shade,
    top = shadeTop(model, key);
  const notable = notableRanks(model.findings, 16);
  const marked = [...new Set([...notable, view.chosen])].filter(Boolean);
  const outlined = new Set([
    ...marked,
    ...model.ranks.filter(rank => row >= MARKED_ROW && rank.findings.length),
  ]);
  const toneFor = rank => (rank === view.chosen ? null : toneOf(rank.findings[0]));
  const rankAt = y =>
    marked.find(rank => Math.abs(layout.middleOf(rank) - y) < MARKED_ROW / 2 + 1) ??
    model.ranks[Math.floor(y / row)];
  const chart = chartOf(
    {
      ...layout,
      columns: model.columns,
      title: "Timeline of the ranks",
      explain: ({y, column}) => explainRank(model, rankAt(y), column),
    },
    timeAxis(box, model.span),
    rankAxis(model, layout),
    [...outlined].map(rank => outline(model, layout, rank, toneFor(rank))),
    layout.hasNotes && notes(layout, layout.isNamed ? [...outlined] : marked, toneFor),
  );
  chart.onclick = event => {
    const place = locate(event, box, model.columns);
    if (place) view.choose(rankAt(place.y));
  };
  show("timeline", heatMap(model, layout, marked, key, top), chart);
  const ramp = `linear-gradient(90deg, color-mix(in srgb, var(--${key}) 20%, transparent), var(--${key}))`;
  show(
    "scale",
    "0",
    html("span", {class: "ramp", style: `background:${ramp}`}),
    SIGNALS[key].describe(top),
  );
  show(
    "shade",
    switchOf({cpu: "CPU", rss: "Memory"}, key, shade => view.change({shade})),
  );
}
