// CPU and memory over time: a line for each of a few ranks, and else bands with the outliers.

const PLOT_HEIGHT = 230,
  COLOURS = 8,
  OUTLIER_COLOURS = 4;

// Runs of columns that have a value.
function runsOf(values) {
  const runs = [];
  values.forEach((value, column) => {
    if (!isFinite(value)) return;
    if (!isFinite(values[column - 1])) runs.push([]);
    runs.at(-1).push(column);
  });
  return runs;
}

// A trace is a line of `values`, or with `under` the band between the two.
function drawTrace({values, under, colour, opacity}, xOf, yOf) {
  const along = (run, series) =>
    [
      [run[0], run[0]],
      ...run.map(column => [column + 0.5, column]),
      [run.at(-1) + 1, run.at(-1)],
    ].map(([at, column]) => `${xOf(at).toFixed(1)},${yOf(series[column]).toFixed(1)}`);
  const d = runsOf(values)
    .map(
      run => `M${[...along(run, values), ...(under ? along(run, under).reverse() : [])].join("L")}`,
    )
    .join("");
  return svg("path", {
    class: under ? "area" : "trace",
    d,
    opacity: opacity ?? 1,
    style: `color:var(--${colour})`,
  });
}

function rankTraces(model, view, key) {
  const traceOf = (rank, colour) => ({name: rankName(rank), values: rank[key], colour});
  if (model.ranks.length <= COLOURS)
    return model.ranks.map(rank => ({
      ...traceOf(rank, `c${rank.index}`),
      opacity: view.chosen && view.chosen !== rank ? 0.25 : 1,
    }));
  const {least, low, median, high, most} = model.bands[key];
  const relevant = model.findings.filter(([{field}]) => field === SIGNALS[key].about);
  const failures = model.findings.filter(([{field}]) => !field);
  const named = notableRanks([...relevant, ...failures], OUTLIER_COLOURS);
  return [
    {name: "all ranks", values: most, under: least, colour: key, opacity: 0.13},
    {name: "middle 80%", values: high, under: low, colour: key, opacity: 0.3},
    {name: "median", values: median, colour: key},
    ...named.map((rank, i) => rank !== view.chosen && traceOf(rank, `c${i}`)),
    view.chosen && traceOf(view.chosen, "ink"),
  ].filter(Boolean);
}

function valueTicks(key, most) {
  const least = Math.max(most, SIGNALS[key].floor) / 5;
  const step = key === "rss" ? 2 ** Math.ceil(Math.log2(least)) : roundStep(least * 0.9);
  return multiples(step, Math.ceil((least * 5) / step - 0.2) * step);
}

function traceName({name, colour, opacity, under}) {
  const style = `background:var(--${colour});opacity:${opacity ?? 1}`;
  return html("span", {}, html("span", {class: under ? "swatch band" : "swatch", style}), name);
}

function explainColumn(model, traces, describe, column) {
  return [
    html("b", {}, `At ${describeTime((column + 0.5) * model.step)}`),
    traces
      .filter(trace => isFinite(trace.values[column]))
      .map(trace =>
        tipRow(
          traceName(trace),
          [trace.under, trace.values]
            .filter(Boolean)
            .map(values => describe(values[column]))
            .join(" – "),
        ),
      ),
  ];
}

function drawPlot(model, view, key) {
  const {describe, title} = SIGNALS[key],
    width = byId(key).clientWidth;
  const traces =
    view[key] === "ranks"
      ? rankTraces(model, view, key)
      : [{name: "sum of all ranks", values: model.bands[key].sum, colour: key}];
  const most = greatest(traces, trace => greatest(trace.values, value => value));
  const ticks = valueTicks(key, most),
    top = Math.max(ticks.at(-1), most);
  const box = {left: 76, top: 12, width: width - 96, height: PLOT_HEIGHT - 38};
  const xOf = column => box.left + (box.width * column) / model.columns;
  const yOf = value => box.top + box.height * (1 - value / top);
  const tickName = value =>
    key === "cpu" && top >= 10 ? describeCount(value, "core") : describe(value).replace(".0", "");
  show(
    key,
    chartOf(
      {
        width,
        height: PLOT_HEIGHT,
        box,
        columns: model.columns,
        title: `${title} over time`,
        explain: ({column}) => explainColumn(model, traces, describe, column),
      },
      ticks.map(value => [
        svg("path", {class: "grid", d: `M${box.left},${yOf(value)}h${box.width}`}),
        label(box.left - 8, yOf(value), "end", "soft", tickName(value)),
      ]),
      timeAxis(box, model.span),
      traces.map(trace => drawTrace(trace, xOf, yOf)),
    ),
  );
  show(`${key}-legend`, traces.map(traceName));
  show(
    `${key}-mode`,
    switchOf({ranks: "By rank", sum: "Whole job"}, view[key], mode => view.change({[key]: mode})),
  );
}
