import re

import numpy as np
import pytest
from conftest import FASHION
from crosstile.plots.curves import curve_figures
from crosstile.plots.designs import designs_of
from crosstile.plots.pareto import pareto_figures
from crosstile.plots.sensitivity import heat_map_figures, sensitivity_figures
from crosstile.results import Results
from tools import column
from tools import tool as tool

pytestmark = pytest.mark.slow
RESULTS = """\
point,rows,columns,bits,seed,status,energy_j,latency_s
0,64,32,4,0,ok,1.0,8.0
1,64,32,4,1,ok,3.0,8.0
2,64,32,8,0,ok,5.0,9.0
3,128,64,4,0,ok,4.0,2.5
4,128,64,8,0,infeasible,,
"""


def texts_of(file):
    return re.findall(r"<text[^>]*>([^<]*)</text>", file.read_text())


@pytest.mark.parametrize(
    "saved",
    [
        RESULTS.encode(),
        f"My sweep;\n{RESULTS.replace(',', ';').replace('.', ',')}".encode("utf-16"),
    ],
    ids=["clean", "from a spreadsheet"],
)
def test_the_figures_hold_the_results(tmp_path, saved):
    (tmp_path / "results.csv").write_bytes(saved)
    (designs,) = designs_of(Results(tmp_path), [])
    assert designs.families() == [["rows", "columns"], ["bits"]]
    ((_, figure),) = pareto_figures(designs)
    assert figure.axes[0].lines[0].get_xydata().tolist() == [[2.5, 4], [8, 2]]  # seeds' mean
    ((_, figure),) = sensitivity_figures(designs)
    assert figure.axes[0].lines[0].get_ydata().tolist() == [3.5, 4]
    ((name, figure),) = heat_map_figures(designs)
    cells = {text.get_position(): text.get_text() for text in figure.axes[0].texts}
    assert (name, cells) == (
        "heatmap_rows_bits",
        {(0, 0): "2 J", (1, 0): "4 J", (0, 1): "5 J", (1, 1): "-"},
    )


def test_a_sweep_is_drawn_in_each_format_and_two_points_are_compared(tool):
    name = "a$<script>$"
    layers = f"{{name: '{name}', type: linear, out_features: 8}}, {{name: '=1+1', type: relu}}"
    tool.write("net.yaml", f"input: [96]\nlayers: [{layers}]")
    rows = tool.sweep("configs/ideal.yaml net.yaml --vary tile.rows=32,96 --vary adc.bits=1,4,8")
    stems = ["pareto", "sensitivity", "heatmap_tile.rows_adc.bits", "layers"]
    assert tool.run("plot out").stdout.split() == [f"out/{stem}.png" for stem in stems]
    tool.run("plot out --kind layers --point 1 --format SVG,pdf")
    out = tool.folder / "out"
    assert (out / "pareto.png").read_bytes().startswith(b"\x89PNG")
    assert b"/Type3" not in (out / "layers_point1.pdf").read_bytes()
    assert {"a$&lt;script&gt;$", "tile.rows=32, adc.bits=4"} <= set(
        texts_of(out / "layers_point1.svg")
    )

    done = tool.run("compare out:1 out:4 --metrics matvecs,energy --out both")
    assert re.search(r"tile.rows +32 +96", done.stdout)
    compared = tool.rows("both/compare.csv")
    assert column(compared, "name") == [name, "'=1+1", "total"]
    assert (column(compared, "matvecs.a"), column(compared, "matvecs.b")) == (
        list("303"),
        list("101"),
    )
    assert compared[-1]["energy_j.b"] == rows[4]["energy_j"]
    assert (tool.folder / "both/compare.png").exists()
    tool.refuses(["compare out:0 out:1"], "point 0 has no result")
    tool.refuses(["compare out out:1"], "name one of its points")
    tool.refuses(["plot out --metrics enrgy_j"], 'did you mean "energy_j"')
    tool.refuses(["plot out --format gif"], "gif")
    tool.refuses(["plot both"], "results.csv or report.json")


def test_training_and_drift_curves_are_drawn(tool, sim):
    data = f"--mode functional --dataset {FASHION} --samples 64"
    tool.sweep("configs/analog_sgd.yaml workloads/mlp.yaml --epochs 2 --vary adc.bits=4,8", data)
    tool.run("plot out --kind curves --format svg")
    assert {"adc.bits=4", "Test accuracy"} <= set(texts_of(tool.folder / "out/training.svg"))
    report = sim.report("pcm_inference", "mlp", data, "drift.times=0,1h,1y --out run")
    assert tool.run("plot run").stdout.split() == ["run/layers.png", "run/drift.png"]

    ((_, figure),) = curve_figures({"": [report]}, "")
    expected = [[point["time_s"], point["accuracy"]] for point in report["drift"]]
    assert np.array_equal(figure.axes[0].lines[0].get_xydata(), expected)


def test_a_mean_that_lacks_some_seeds_comes_with_a_warning(tmp_path, capsys):
    for rows, warnings in ((RESULTS, 0), (RESULTS + "5,64,32,8,1,failed,,\n", 1)):
        (tmp_path / "results.csv").write_text(rows)
        list(designs_of(Results(tmp_path), []))
        assert capsys.readouterr().err.count("1 of the designs lack a result") == warnings


def test_a_metric_with_text_in_it_is_refused_and_not_left_out(tool):
    tool.write("out/results.csv", RESULTS.replace("5.0", "#VALUE!"))
    tool.refuses(["plot out --kind pareto"], 'energy_j: expected a number, got "#VALUE!"')
