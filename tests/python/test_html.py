"""The HTML report, as headless Chromium shows it."""

import html
import json
import re
import shutil
import subprocess

import pytest

NAMES = [
    "<script>window.ran=1</script>",
    "=1+1",
    "<img src=x onerror=window.ran=1>",
    "{{data}}<!--",
]
OFFLINE = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
BEFORE = "<script>window.errors = []; onerror = (message) => errors.push(message);</script>"
PROBE = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((node) => node.textContent);
const names = () => texts("#layers tbody td:first-child");
const seen = {
  names: names(), title: texts("h1")[0], figures: texts("#figures b"),
  words: texts("#bottleneck")[0],
  components: texts("#energy-by-component .bars > :nth-child(3n+1)"),
  phases: texts("#time-by-phase .bars > :nth-child(3n+1)"),
  fills: Object.fromEntries(
    all("[data-resource]").map((n) => [n.dataset.resource, n.getAttribute("fill")])),
  lanes: all("#pipeline path").map((n) => [n.textContent, n.getBBox().x, n.getBBox().width]),
};
const heading = () => document.querySelector('th[data-column="weights"]');
seen.wasShown = heading() !== null;
document.querySelector('#columns input[value="weights"]').click();
seen.weights = texts("#layers tbody td:last-child");
seen.orders = [1, 2, 3].map(() => (heading().click(), names()));
const filter = document.getElementById("filter");
filter.value = "1+1";
filter.dispatchEvent(new Event("input"));
seen.filtered = names();
const chips = document.getElementById("chip");
if (chips) {
  chips.value = "chip1";
  chips.dispatchEvent(new Event("change"));
  seen.second = all("[data-resource]").map((node) => node.dataset.resource);
}
const fetched = performance.getEntriesByType("resource").length;
Object.assign(seen, {errors, ran: window.ran ?? 0, fetched});
document.body.textContent = "SEEN" + JSON.stringify(seen) + "SEEN";
"""


def browse(folder, page):
    if shutil.which("chromium") is None:
        pytest.skip("chromium is not installed")
    probed = page.replace("<body>", f"<body>{BEFORE}") + f"<script>{{{PROBE}}}</script>"
    (folder / "probed.html").write_text(probed)
    words = ["chromium", "--headless", "--no-sandbox", "--disable-gpu", *OFFLINE, "--dump-dom"]
    words += [f"--user-data-dir={folder / 'profile'}", (folder / "probed.html").as_uri()]
    dump = subprocess.run(words, capture_output=True, text=True, timeout=120, check=True).stdout
    seen = json.loads(html.unescape(dump.split("SEEN")[1]))
    assert (seen["errors"], seen["ran"], seen["fetched"]) == ([], 0, 0)
    return seen


def hostile_workload(sim):
    layers = "".join(
        f"- {{name: '{name}', type: linear, out_features: {width}}}\n"
        for name, width in zip(NAMES, [9, 100, 3, 2], strict=True)
    )
    return sim.write("net.yaml", f"name: '</title></h1>{NAMES[0]}'\ninput: [10]\nlayers:\n{layers}")


def test_the_page_is_one_file_and_out_writes_the_same(sim):
    run = ("tiki_taka", hostile_workload(sim), "--steps 50")
    page = sim.run(*run, "--format html").stdout
    report = sim.report(*run)
    assert sim.report(*run, "--out out") == report
    data = json.loads(re.search('application/json">(.*)</script>', page)[1])
    shares = {name: share for name, share, _ in data["floor_plan"]["uses"]}
    for use in report["total"]["busiest"].values():
        assert shares[use["name"]] == pytest.approx(use["share"])
    assert (sim.folder / "out" / "report.html").read_text() == page
    assert page.count("<script") == 2 and "<img" not in page
    assert not re.search(r"(src|href)=[\"']|<link|@import|url\(", page)
    assert "\n'=1+1," in (sim.folder / "out" / "layers.csv").read_text()


@pytest.mark.slow
def test_chromium_shows_the_run_and_sorts_its_layers(sim):
    options = "--batch 4 --steps 5 system.chips=2 chip.tiles=6 --out out"
    total = sim.report("tiki_taka", hostile_workload(sim), options)["total"]
    seen = browse(sim.folder, (sim.folder / "out" / "report.html").read_text())
    assert seen["names"] == [*NAMES, "loss"]
    assert seen["title"] == f"</title></h1>{NAMES[0]}"
    assert seen["figures"][0] == f"{total['latency_s'] * 1e6:.3g} µs"
    assert total["bottleneck"]["name"] in seen["words"]
    assert (seen["components"][0], seen["phases"]) == ("static", ["forward", "backward", "update"])

    assert (seen["wasShown"], seen["weights"]) == (False, ["90", "900", "300", "6", ""])
    largest_first = [NAMES[1], NAMES[2], NAMES[0], NAMES[3], "loss"]
    assert seen["orders"] == [largest_first, largest_first[::-1], seen["names"]]
    assert seen["filtered"] == ["=1+1"]

    assert sum("_tile" in name for name in seen["fills"]) == 3  # each has its fast array
    assert seen["fills"][total["bottleneck"]["name"]] == "rgb(128,0,38)"
    assert len(set(seen["fills"].values())) > 3
    assert "chip1_cluster0_tile0" in seen["second"]

    lanes = {text.rpartition(":")[0]: (x, x + width) for text, x, width in seen["lanes"]}
    assert {name[-1] for name in lanes} == set("123")
    order = ["forward, step 1", "backward, step 1", "forward, step 2"]
    starts = [lanes[f"=1+1, {name}"][0] for name in order]
    assert starts == sorted(set(starts))
    assert max(end for _, end in lanes.values()) == pytest.approx(170 + 950, abs=1)


@pytest.mark.slow
def test_chromium_shows_a_network_without_tiles(sim):
    sim.write("net.yaml", "input: [4]\nlayers: [{name: only, type: relu}]\n")
    seen = browse(sim.folder, sim.run("ideal", "net.yaml", "--format html").stdout)
    assert (seen["names"], seen["phases"], len(seen["lanes"])) == (["only"], ["forward"], 1)
