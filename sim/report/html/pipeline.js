function timeTicks(end) {
  const decade = 10 ** Math.floor(Math.log10(end / 5));
  const step = [1, 2, 5, 10].map((factor) => factor * decade).find((each) => end / each <= 10);
  return Array.from({ length: Math.floor(end / step) + 1 }, (_, index) => index * step);
}

function showPipeline() {
  const { lanes, bin_s, end_s } = data.pipeline;
  if (lanes.length === 0) return show("pipeline", html("p", { class: "note" }, "No layer did any work."));
  const rows = new Map([...new Set(lanes.map((lane) => lane.layer))].map((layer, row) => [layer, row]));
  const rowHeight = Math.min(14, 6000 / rows.size);
  const [left, width, top, height] = [170, 950, 18, rows.size * rowHeight];
  const place = (time) => left + (width * Math.min(time, end_s)) / end_s;
  const grid = timeTicks(end_s).map((time) => [
    svg("line", { x1: place(time), x2: place(time), y1: top - 3, y2: top + height, stroke: "#d9dee6" }),
    svg("text", { x: place(time), y: 10, "text-anchor": "middle" }, quantity(time, "s"))]);
  const labels = [...rows].filter(([, row]) => row % Math.ceil(11 / rowHeight) === 0).map(([layer, row]) => {
    const name = layers[layer].name;
    return svg("text", { x: left - 6, y: top + row * rowHeight + 10, "text-anchor": "end" }, name.length > 28 ? `…${name.slice(-27)}` : name);
  });
  const bars = lanes.map(({ layer, phase, step, edges }) => {
    // The backward pass and the update of a layer overlap, so each takes half of the row.
    const thickness = (phase === "forward" ? 0.8 : 0.4) * rowHeight;
    const y = top + (rows.get(layer) + (phase === "update" ? 0.5 : 0.1)) * rowHeight;
    const d = edges.map((edge, at) => (at % 2 ? `H${place(edge * bin_s)}v${-thickness}z` : `M${place(edge * bin_s)} ${y}v${thickness}`)).join("");
    const span = `${quantity(edges[0] * bin_s, "s")} to ${quantity(Math.min(edges.at(-1) * bin_s, end_s), "s")}`;
    return svg("path", { d, fill: phaseColours[phase], opacity: step % 2 ? 0.5 : 1, "data-phase": phase },
      svg("title", {}, `${layers[layer].name}, ${phase}, step ${step + 1}: ${span}`));
  });
  const steps = 1 + lanes.reduce((most, lane) => Math.max(most, lane.step), 0);
  const scope = steps < report.steps ? ` in the first ${steps} of ${counted(report.steps, "step")}` : "";
  show("pipeline", legend(phases.map((phase) => [phase, phaseColours[phase]])),
    svg("svg", { viewBox: `0 0 1150 ${top + height + 4}`, role: "img", "aria-label": "Pipeline timeline" }, grid, labels, bars),
    html("p", { class: "note" }, `When any resource works for each layer${scope}, to the nearest ${quantity(bin_s, "s")}.` +
      `${steps > 1 ? " The second step is paler." : ""} The option --trace gives every transaction.`));
}

showPipeline();
