// Runs a report's page against a stand-in for the DOM, and prints the text of each part as JSON.
// Usage: node read_page.js PAGE [LABEL]...; it first clicks the buttons with those labels.
"use strict";
const [path, ...labels] = process.argv.slice(2);
const page = require("fs").readFileSync(path, "utf8");
const [data, script] = [...page.matchAll(/<script[^>]*>(.*?)<\/script/gis)].map(match => match[1]);

class Element {
  children = [];
  clientWidth = 1000;
  constructor(tag) {
    this.tag = tag;
  }
  append(child) {
    this.children.push(child);
  }
  replaceChildren() {
    this.children = [];
  }
  getContext() {
    return {fillRect() {}, clearRect() {}};
  }
  setAttribute(name, value) {
    if (name !== "title" && /NaN|Infinity|undefined/.test(value)) throw Error(`${name}=${value}`);
  }
  descendants() {
    return this.children.flatMap(child => [child, ...(child.descendants?.() ?? [])]);
  }
  texts() {
    return this.descendants().filter(child => typeof child === "string");
  }
}

const parts = Object.fromEntries(
  [...page.matchAll(/ id="([\w-]+)"/g)].map(([, id]) => [id, new Element()]),
);
parts.data.textContent = data;
require("vm").runInNewContext(script, {
  document: {
    getElementById: id => parts[id],
    createElement: tag => new Element(tag),
    createElementNS: (space, tag) => new Element(tag),
  },
  window: new EventTarget(),
  matchMedia: () => new EventTarget(),
  getComputedStyle: () => ({getPropertyValue: () => "black"}),
});
for (const label of labels)
  Object.values(parts)
    .flatMap(part => part.descendants())
    .find(child => child.tag === "button" && child.texts()[0] === label)
    .onclick();
console.log(
  JSON.stringify(Object.fromEntries(Object.entries(parts).map(([id, part]) => [id, part.texts()]))),
);
