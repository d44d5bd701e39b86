const mostRows = 2000;
const view = { shown: new Set(data.table.shown), column: null, descending: false, filter: "" };
const isText = (column) => layers.some((layer) => typeof layer[column] === "string");
const groupOf = (column) => (column.includes(".") ? column.split(".")[0] : "");

function cellText(column, value) {
  if (value === null) return "";
  if (Array.isArray(value)) return value.join("×");
  if (typeof value !== "number") return value;
  if (value === 0) return "";
  if (column === "utilization" || column.endsWith("_error")) return percent(value);
  if (column.endsWith("_j") || column.startsWith("energy_by")) return quantity(value, "J");
  if (column.endsWith("_s")) return quantity(value, "s");
  return Number.isInteger(value) ? (value < 1e5 ? String(value) : quantity(value)) : plain(value);
}

function compareLayers(a, b) {
  const size = (value) => (Array.isArray(value) ? value.reduce((x, y) => x * y, 1) : value ?? -Infinity);
  const [x, y] = [size(a[view.column]), size(b[view.column])];
  const order = typeof x === "string" ? x.localeCompare(y, "en", { numeric: true }) : (x > y) - (x < y);
  return view.descending ? -order : order;
}

// A first click puts the largest number, or the first name, on top; a third restores the network's order.
function sortBy(column) {
  const startsDescending = !isText(column);
  if (view.column !== column) Object.assign(view, { column, descending: startsDescending });
  else if (view.descending === startsDescending) view.descending = !startsDescending;
  else view.column = null;
  showLayers();
  document.querySelector(`th[data-column="${column}"]`).focus({ preventScroll: true });
}

function heading(column, kind) {
  const group = groupOf(column).replace("energy_by_component_j", "energy");
  const cell = html("th", { "data-column": column, class: kind, title: column, tabindex: 0, scope: "col" },
    html("small", {}, group), inWords(column.split(".").pop().replace(/_[sj]$/, "")).replace(" ", "\n"));
  if (column === view.column) cell.setAttribute("aria-sort", view.descending ? "descending" : "ascending");
  cell.onclick = () => sortBy(column);
  cell.onkeydown = (event) => { if (event.key === "Enter") sortBy(column); };
  return cell;
}

function showLayers() {
  const columns = [...view.shown];
  const kinds = columns.map((column) => (isText(column) ? "text" : "number"));
  const row = (record) => html("tr", {}, columns.map((column, index) =>
    html("td", { class: kinds[index], title: record[column] ?? "" }, cellText(column, record[column]))));
  const rows = layers.filter((layer) => `${layer.name} ${layer.op}`.toLowerCase().includes(view.filter));
  if (view.column) rows.sort(compareLayers);
  show("layers",
    html("thead", {}, html("tr", {}, columns.map((column, index) => heading(column, kinds[index])))),
    html("tbody", {}, rows.slice(0, mostRows).map(row)),
    html("tfoot", {}, row({ ...asRecord(data.table.total), name: "total" })));
  show("layers-note", rows.length > mostRows ? `The first ${mostRows} of ${rows.length} layers are shown. ` : "",
    "Click a heading to sort, and point at a cell for its exact value. An empty cell is zero. " +
    "Static energy belongs to no phase, and its total includes what no layer holds.");
}

function showColumnChoices() {
  const choice = (column) => {
    const box = html("input", { type: "checkbox", value: column });
    box.checked = view.shown.has(column);
    box.disabled = column === "name";
    box.onchange = () => {
      if (box.checked) view.shown.add(column);
      else view.shown.delete(column);
      showLayers();
    };
    return html("label", {}, box, column.split(".").pop());
  };
  const columns = data.table.columns.filter((column) => layers.some((layer) => layer[column] !== null));
  show("columns", [...new Set(columns.map(groupOf))].map((group) =>
    html("fieldset", {}, html("legend", {}, group || "layer"), columns.filter((column) => groupOf(column) === group).map(choice))));
}

document.getElementById("filter").oninput = (event) => {
  view.filter = event.target.value.toLowerCase();
  showLayers();
};
showColumnChoices();
showLayers();
