// What the reader has chosen, and the redrawing that follows from it.

function drawCharts(model, view) {
  drawTimeline(model, view);
  for (const key of Object.keys(SIGNALS)) drawPlot(model, view, key);
}

function createView(model) {
  return {
    chosen: null,
    shade: "cpu",
    cpu: "ranks",
    rss: "ranks",
    sortBy: 0,
    direction: 1,
    filter: "",
    rows: ROWS_AT_A_TIME,
    change(choices) {
      drawCharts(model, Object.assign(this, choices));
    },
    changeTable(choices) {
      drawRanks(model, Object.assign(this, choices));
    },
    choose(rank) {
      this.change({chosen: rank === this.chosen ? null : rank});
      this.changeTable({});
    },
  };
}

function main() {
  const model = createModel(JSON.parse(byId("data").textContent)),
    view = createView(model);
  drawHeading(model);
  if (!model.ranks.length) return;
  byId("details").hidden = false;
  drawSummary(model, view);
  drawRanks(model, view);
  drawCharts(model, view);
  byId("filter").oninput = ({target}) =>
    view.changeTable({filter: target.value.trim().toLowerCase()});
  for (const [source, type] of [
    [window, "resize"],
    [matchMedia("(prefers-color-scheme: dark)"), "change"],
  ])
    source.addEventListener(type, () => drawCharts(model, view));
}

main();
