// A row is {name, parts: [[label, value, colour]], text}; `full` is the value of a whole bar.
function barChart(id, title, rows, full, keys, note) {
  const part = ([label, value, colour]) =>
    html("span", { title: label, style: `width:${full > 0 ? (100 * value) / full : 0}%;background:${colour}` });
  const row = ({ name, parts, text }) =>
    [html("span", {}, name), html("span", { class: "bar" }, parts.map(part)), html("span", {}, text)];
  return html("div", { id }, html("h3", {}, title), html("div", { class: "bars" }, rows.map(row)),
    keys.length ? legend(keys) : [], note ? html("p", { class: "note" }, note) : []);
}

const grey = "#8c96a5";
const paleGrey = "#d9dee6";
const energyText = (energy) => `${quantity(energy, "J")}, ${percent(energy / (total.energy_j || 1))}`;
const largestFirst = (record) => Object.entries(record).filter(([, value]) => value > 0).sort((a, b) => b[1] - a[1]);

function energyChart(id, title, entries) {
  const rows = entries.map(([name, energy]) =>
    ({ name: inWords(name), parts: [[name, energy, phaseColours[name] ?? grey]], text: energyText(energy) }));
  return barChart(id, title, rows, Math.max(...entries.map(([, energy]) => energy)), []);
}

function timeByPhase() {
  const rows = phases.map((name) => {
    const { busy_s, stall_s, latency_s } = total[name];
    const parts = [[`busy ${quantity(busy_s, "s")}`, busy_s, phaseColours[name]], [`stalled ${quantity(stall_s, "s")}`, stall_s, paleGrey]];
    return { name, parts, text: quantity(latency_s, "s") };
  });
  const full = Math.max(...phases.map((name) => total[name].latency_s));
  return barChart("time-by-phase", "Time by phase", rows, full, [["stalled", paleGrey]],
    "Each phase's span in a step, summed over steps. Phases and steps overlap, so these do not add up to the latency.");
}

function timeByComponent() {
  const rows = Object.values(total.busiest).map((use) => ({
    name: inWords(use.kind),
    parts: [[use.name, use.share, grey], ["idle", 1 - use.share, "#f2f5f9"]],
    text: `${quantity(use.busy_s, "s")}, ${percent(use.share)}`,
  }));
  return barChart("time-by-component", "Time by component", rows, 1, [], "The busiest resource of each kind, against the whole run.");
}

show("breakdown",
  energyChart("energy-by-phase", "Energy by phase",
    [...phases.map((name) => [name, total[name].energy_j]), ["static", total.energy_by_component_j.static]]),
  timeByPhase(),
  energyChart("energy-by-component", "Energy by component", largestFirst(total.energy_by_component_j)),
  timeByComponent());
