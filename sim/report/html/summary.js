function showFigures() {
  const optimizer = report.task === "training" ? ` with ${report.config["optimizer.kind"]}` : "";
  show("run", `${report.task}${optimizer} in ${report.mode} mode, ${counted(report.steps, "step")} of batch ` +
    `${report.batch}, seed ${report.seed}; Crosstile ${report.version}`);
  const figures = [
    ["latency", quantity(total.latency_s, "s")],
    ["energy", quantity(total.energy_j, "J")],
    ["area", `${plain(total.area_mm2)} mm²`],
    ["samples/s", plain(total.samples_per_s)],
    ["TOPS/W", plain(total.tops_per_w)],
    [total.optimizer_tiles ? "tiles + optimizer's" : "tiles",
      total.optimizer_tiles ? `${total.tiles} + ${total.optimizer_tiles}` : `${total.tiles}`],
  ];
  if ("accuracy" in total) figures.push(["accuracy", percent(total.accuracy)]);
  show("figures", figures.map(([name, text]) => html("div", {}, html("b", {}, text), name)));
}

function timeInWords() {
  const use = total.bottleneck;
  if (!use) return "No resource did any work.";
  const owner = use.layer ? `, which works for layer “${use.layer}”` : ", which several layers share";
  const levers = total.limits.slice(0, 3).map((each) => `${each.direction} ${each.key} (${percent(each.share)})`);
  const verdict = levers.length ? `By their shares of the critical path, the changes that save time are: ${levers.join(", ")}.` : "";
  return `The busiest resource is the ${inWords(use.kind)} ${use.name}${owner}: it is busy for ` +
    `${percent(use.share)} of the run. ${verdict}`;
}

function energyInWords() {
  if (total.energy_j === 0) return "The run takes no energy.";
  const [name, energy] = Object.entries(total.energy_by_component_j).reduce((a, b) => (b[1] > a[1] ? b : a));
  const cause = name === "static" ? "static power, which falls with a shorter run, a smaller machine or gating" : `the ${inWords(name)} component`;
  const costliest = layers.reduce((a, b) => (b.energy_j > a.energy_j ? b : a));
  return `The largest part of the energy, ${percent(energy / total.energy_j)}, goes to ${cause}. ` +
    `Of the layers, “${costliest.name}” takes the most: ${quantity(costliest.energy_j, "J")}, or ` +
    `${percent(costliest.energy_j / total.energy_j)} of the whole, beside its ${quantity(costliest.static_energy_j, "J")} of static energy.`;
}

function showLists() {
  const term = ([name, text]) => [html("dt", {}, name), html("dd", {}, String(text))];
  show("summary", data.summary.map(term));
  show("config", Object.entries(report.config).map(term));
  show("assumptions", (report.assumptions.length ? report.assumptions : ["None."]).map((line) => html("li", {}, line)));
}

showFigures();
show("bottleneck", html("p", {}, timeInWords()), html("p", {}, energyInWords()));
showLists();
