"use strict";
// Users' names reach the page only as text nodes, never as markup.

const data = JSON.parse(document.getElementById("data").textContent);
const report = data.report;
const total = report.total;
const layers = data.table.rows.map(asRecord);
const phaseColours = { forward: "#0072b2", backward: "#e69f00", update: "#009e73" };
const phases = report.task === "training" ? Object.keys(phaseColours) : ["forward"];
document.querySelector("main").hidden = false;

function asRecord(row) {
  return Object.fromEntries(data.table.columns.map((column, index) => [column, row[index]]));
}

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) node.append(child);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

// The parser knows SVG's namespace, which saves the page from holding an address.
const svgNamespace = new DOMParser().parseFromString("<svg></svg>", "text/html").body.firstChild.namespaceURI;

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(svgNamespace, tag), attributes, children);
}

function show(id, ...children) {
  const node = document.getElementById(id);
  node.replaceChildren();
  fill(node, {}, children);
}

function quantity(value, unit = "") {
  const rounded = Number(value.toPrecision(3));
  const power = rounded === 0 ? 0 : Math.max(-6, Math.min(6, Math.floor(Math.log10(Math.abs(rounded)) / 3 + 1e-9)));
  const prefix = "afpnµm kMGTPE"[power + 6].trim();
  const digits = Number((rounded / 1000 ** power).toPrecision(3));
  return unit ? `${digits} ${prefix}${unit}` : `${digits}${prefix}`;
}

const plain = (value) => Number(value.toPrecision(3)).toLocaleString("en", { maximumSignificantDigits: 3 });
const percent = (share) => `${(100 * share).toFixed(1)}%`;
const inWords = (name) => name.replaceAll("_", " ").replace(/\b(adc|dac|dram|dma)\b/g, (word) => word.toUpperCase()).replace("noc", "mesh");
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function legend(entries) {
  const key = ([name, colour]) => html("span", {}, html("i", { style: `background:${colour}` }), name);
  return html("div", { class: "legend" }, entries.map(key));
}
