// Elements, axes and the tooltip. Text enters the page only as text nodes, never as markup.

const byId = id => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes))
    if (name.startsWith("on")) element[name] = value;
    else if (value !== null) element.setAttribute(name, value);
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}

function html(tag, attributes, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

function show(id, ...children) {
  byId(id).replaceChildren();
  fill(byId(id), {}, children);
}

function label(x, y, anchor, tone, text) {
  return svg("text", {x, y, "text-anchor": anchor, class: tone}, text);
}

function switchOf(choices, chosen, choose) {
  return html(
    "span",
    {class: "switch"},
    Object.entries(choices).map(([key, title]) =>
      html("button", {"aria-pressed": key === chosen, onclick: () => choose(key)}, title),
    ),
  );
}

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return [1, 2, 5, 10].find(factor => factor * power >= least) * power;
}

function multiples(step, end) {
  return Array.from({length: Math.floor(end / step + 1e-6) + 1}, (_, i) => i * step);
}

// `box` is the plotted area, as {left, top, width, height}.
function timeAxis(box, span) {
  const [unit, name] = [
    [86400, "d"],
    [3600, "h"],
    [60, "min"],
    [1, "s"],
  ].find(([seconds]) => span >= (seconds > 1 ? 5 : 2) * seconds) ?? [0.001, "ms"];
  const bottom = box.top + box.height;
  return multiples(roundStep(((span / unit) * 60) / box.width), span / unit).map(value => {
    const x = box.left + (box.width * value * unit) / span;
    return [
      svg("path", {class: "grid", d: `M${x},${bottom}v5`}),
      label(x, bottom + 14, "middle", "soft", `${+value.toPrecision(6)} ${name}`),
    ];
  });
}

// The pointer's place in a chart's box, with the column of time there; null outside.
function locate(event, box, columns) {
  const origin = event.currentTarget.getBoundingClientRect();
  const x = event.clientX - origin.left - box.left,
    y = event.clientY - origin.top - box.top;
  if (x < 0 || x >= box.width || y < 0 || y >= box.height) return null;
  return {x, y, column: Math.floor((x / box.width) * columns)};
}

function tipRow(name, value) {
  return html("div", {class: "row"}, html("span", {class: "soft"}, name), html("span", {}, value));
}

function showTip(event, content) {
  const tip = byId("tip"),
    gap = 14;
  const beside = (at, size, room) =>
    at + size + 2 * gap > room ? Math.max(at - size - gap, 0) : at + gap;
  show("tip", content);
  tip.hidden = false;
  tip.style.left = "0";
  tip.style.top = `${beside(event.clientY, tip.offsetHeight, innerHeight)}px`;
  tip.style.left = `${beside(event.clientX, tip.offsetWidth, innerWidth)}px`;
}

// A chart's drawing, with a cursor and the tooltip that `explain` gives for the place under it.
function chartOf({width, height, box, columns, title, explain}, ...children) {
  const cursor = svg("path", {class: "thin soft"});
  const onpointerleave = () => {
    byId("tip").hidden = true;
    cursor.setAttribute("d", "");
  };
  const onpointermove = event => {
    const place = locate(event, box, columns);
    if (!place) return onpointerleave();
    cursor.setAttribute("d", `M${box.left + place.x},${box.top}v${box.height}`);
    showTip(event, explain(place));
  };
  return svg(
    "svg",
    {width, height, role: "img", "aria-label": title, onpointermove, onpointerleave},
    children,
    cursor,
  );
}
