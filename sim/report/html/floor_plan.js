const plan = data.floor_plan;
const uses = new Map(plan.uses.map(([name, share, layer]) => [name, { share, layer }]));
const busiestShare = plan.uses.reduce((most, [, share]) => Math.max(most, share), 0);
const ramp = [[255, 237, 160], [254, 178, 76], [240, 59, 32], [128, 0, 38]];
const idleColour = "#e9edf2";
const pitch = 100;  // between clusters, each of which is 72 wide
const mostShapes = 20000;

function heat(share) {
  if (!share) return idleColour;
  const place = (share / busiestShare) * (ramp.length - 1);
  const low = Math.min(Math.floor(place), ramp.length - 2);
  return `rgb(${ramp[low].map((from, i) => Math.round(from + (ramp[low + 1][i] - from) * (place - low)))})`;
}

function unit(name, [x, y, width, height], label) {
  const use = uses.get(name);
  const owner = use && use.layer !== null ? `, layer ${layers[use.layer].name}` : "";
  const box = svg("rect", { x, y, width, height, fill: heat(use?.share), "data-resource": name },
    svg("title", {}, use ? `${name}: busy ${percent(use.share)}${owner}` : `${name}: unused`));
  if (!label) return box;
  const ink = use && use.share > 0.55 * busiestShare ? "#fff" : "#1d2430";
  const style = `font-size:${Math.min(height * 0.62, 10)}px;fill:${ink};pointer-events:none`;
  return [box, svg("text", { x: x + width / 2, y: y + height / 2, "text-anchor": "middle", "dominant-baseline": "central", style }, label)];
}

function cluster(chip, index, [column, row]) {
  const name = `${chip}_cluster${index}`;
  const [x, y] = [column * pitch + 14, row * pitch + 14];
  const count = Math.min(plan.tiles_per_cluster, plan.tiles_per_chip - index * plan.tiles_per_cluster);
  const tiles = Array.from({ length: count }, (_, tile) => `${name}_tile${tile}`);
  const shapes = [svg("rect", { x, y, width: 72, height: 72, fill: "#fff", stroke: "#8c96a5" })];
  if (plan.tiles_per_chip > mostShapes) {
    const share = (tile) => uses.get(tile)?.share ?? 0;
    return [shapes, unit(tiles.reduce((a, b) => (share(b) > share(a) ? b : a)), [x + 2, y + 2, 68, 68])];
  }
  const across = Math.ceil(Math.sqrt(count));
  const [width, height] = [68 / across, 53 / Math.ceil(count / across)];
  tiles.forEach((tile, at) => shapes.push(unit(tile,
    [x + 2 + ((at % across) + 0.03) * width, y + 2 + (Math.floor(at / across) + 0.03) * height, 0.94 * width, 0.94 * height])));
  const parts = [["core", "core"], ["buffer", "buffer"]];
  if (total.memory.optimizer_memory?.capacity_bytes > 0) parts.push(["optimizer_memory", "opt."]);
  const room = 68 / parts.length;
  parts.forEach(([part, label], at) =>
    shapes.push(unit(`${name}_${part}`, [x + 3 + at * room, y + 58, room - 2, 11], plan.clusters.length <= 100 && label)));
  return shapes;
}

function meshLinks(chip) {
  const boxes = { east: [86, 42, 28, 6], west: [-14, 52, 28, 6], south: [52, 86, 6, 28], north: [42, -14, 6, 28] };
  const pattern = new RegExp(`^${chip}_router_x(\\d+)y(\\d+)\\.(\\w+)$`);
  return [...uses.keys()].map((name) => name.match(pattern)).filter(Boolean).map(([name, column, row, way]) => {
    const [x, y, width, height] = boxes[way];
    return unit(name, [column * pitch + x, row * pitch + y, width, height]);
  });
}

function chipPicture(chip) {
  const [width, height] = [Math.max(plan.mesh_size[0], 2) * pitch, plan.mesh_size[1] * pitch];
  const [x, y] = plan.centre.map((at) => at * pitch + 11);
  const bar = Math.max(18, height / 30);
  return svg("svg", { viewBox: `0 0 ${width} ${height + bar + 6}`, style: `max-width:${Math.min(1.6 * width, 860)}px`, role: "img", "aria-label": "Floor plan" },
    svg("rect", { x, y, width: 78, height: 78, fill: "none", stroke: "#0072b2", "stroke-width": 2 }),
    meshLinks(chip), plan.clusters.map((node, index) => cluster(chip, index, node)),
    unit(`${chip}_global_buffer`, [14, height, width / 2 - 18, bar], "global buffer"),
    unit(`${chip}_dram`, [width / 2 + 4, height, width / 2 - 18, bar], "DRAM"));
}

function showFloorPlan() {
  if (plan.clusters.length === 0) {
    return show("floor-plan", html("p", { class: "note" }, `A mesh of ${plan.mesh_size.join(" × ")} clusters is too large to draw.`));
  }
  const picture = html("div", {}, chipPicture("chip0"));
  const chips = html("select", { id: "chip", "aria-label": "Chip" }, Array.from({ length: total.chips }, (_, chip) => html("option", {}, `chip${chip}`)));
  chips.onchange = () => picture.replaceChildren(chipPicture(chips.value));
  const gradient = `background:linear-gradient(to right,${ramp.map((colour) => `rgb(${colour})`)})`;
  const scale = legend([["unused", idleColour]]);
  scale.append("busy for 0%", html("i", { class: "ramp", style: gradient }), `${percent(busiestShare)} of the run`);
  if (total.chips > 1) scale.prepend(chips);
  const contents = plan.tiles_per_chip > mostShapes ? "coloured as its busiest tile" : "with its tiles above its core and memories";
  show("floor-plan", scale, picture, html("p", { class: "note" },
    `Each square is a cluster, ${contents}; the bars between are the mesh links in use. The global buffer and the DRAM ` +
    "join the mesh at the blue frame. Point at a part for its layer. Sizes are not to scale."));
}

showFloorPlan();
