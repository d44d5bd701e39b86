function showPower() {
  const { bin_s, end_s, mean_w, peak_w } = data.power;
  if (mean_w.length === 0) return show("power", html("p", { class: "note" }, "The run took no time."));
  const [left, width, top, height] = [170, 950, 18, 170];
  const highest = Math.max(...peak_w, ...mean_w) || 1;
  const across = (time) => left + (width * Math.min(time, end_s)) / end_s;
  const up = (watts) => top + height * (1 - watts / highest);
  const area = (values, colour) => svg("path", { fill: colour,
    d: `M${left} ${up(0)}${values.map((watts, bin) => `V${up(watts).toFixed(1)}H${across((bin + 1) * bin_s).toFixed(1)}`).join("")}V${up(0)}z` });
  const times = timeTicks(end_s).map((time) => svg("text", { x: across(time), y: 10, "text-anchor": "middle" }, quantity(time, "s")));
  const levels = timeTicks(highest).map((watts) => [
    svg("line", { x1: left, x2: left + width, y1: up(watts), y2: up(watts), stroke: "#d9dee6" }),
    svg("text", { x: left - 6, y: up(watts) + 4, "text-anchor": "end" }, quantity(watts, "W"))]);
  const windowText = quantity(report.config["power.window"], "s");
  show("power", legend([["mean", "#0072b2"], [`highest ${windowText}`, "#a9cbe3"]]),
    svg("svg", { viewBox: `0 0 1150 ${top + height + 8}`, role: "img", "aria-label": "Power over time" },
      times, levels, area(peak_w, "#a9cbe3"), area(mean_w, "#0072b2")),
    html("p", { class: "note" }, `Static and dynamic power, in bins of ${quantity(bin_s, "s")}` +
      `${report.steady_state.detected || report.sampling.untimed_steps ? ", over the steps that were simulated" : ""}. The peak is ${quantity(total.peak_power_w, "W")}.`));
}

showPower();
