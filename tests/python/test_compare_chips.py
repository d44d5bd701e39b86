"""`crosstile compare` on configs: chips at equal area."""

import pytest
from crosstile.equal_area import compare_at_equal_area
from tools import column
from tools import tool as tool

CHIPS = "configs/pcm_inference.yaml configs/digital_imc.yaml configs/systolic.yaml"
MLP = {"workload": "workloads/mlp.yaml", "batch": "2"}


def compare(names, area=None, **settings):
    return compare_at_equal_area([f"configs/{n}.yaml" for n in names.split()], MLP | settings, area)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("names", "task"),
    [("pcm_inference digital_imc systolic", "inference"), ("ttv2 mixed_precision", "training")],
)
def test_each_chip_has_the_most_tiles_that_fit(sim, names, task):
    for name, report in compare(names, 50, task=task).reports.items():
        more = f"--task {task} chip.tiles={report['config']['chip.tiles'] + 1}"
        larger = sim.report(name, "mlp", more)["total"]
        assert report["total"]["area_mm2"] <= 50 < larger["area_mm2"]
        assert report["config"]["mapping.replication"] == ("none" if task == "training" else "auto")


@pytest.mark.slow
def test_the_first_config_gives_the_area_and_the_task(sim):
    comparison, own = compare("tiki_taka systolic"), sim.report("tiki_taka", "mlp", "--batch 2")
    assert comparison.area_mm2 == pytest.approx(own["total"]["area_mm2"])
    assert comparison.reports["tiki_taka"]["total"]["energy_j"] == own["total"]["energy_j"]
    assert compare("tiki_taka systolic", 50).reports["systolic"]["task"] == "training"


def test_a_config_may_name_the_workloads_layers():
    pinned = compare("systolic systolic", 50, **{"mapping.layers.fc2.placement": "digital"})
    assert list(pinned.reports) == ["systolic#1", "systolic#2"]
    assert pinned.reports["systolic#1"]["layers"][2]["placement"] == "digital"


@pytest.mark.slow
def test_the_tables_add_up_and_name_their_intervals(tool):
    done = tool.run("compare", CHIPS, "workloads/mlp.yaml --area 50mm2 --steps 2 --out out")
    chips = tool.rows("out/chips.csv")
    assert column(chips, "interval") == ["80% interval", "80% interval", "range"]
    for chip in chips:
        energy = float(chip["energy_j"])
        assert float(chip["energy_low_j"]) < energy < float(chip["energy_high_j"])
        for file in ("chip_layers", "chip_components"):
            rows = [row for row in tool.rows(f"out/{file}.csv") if row["chip"] == chip["chip"]]
            assert sum(float(row["energy_j"] or 0) for row in rows) == pytest.approx(energy)
    for text in ("steps 2, in at most 50 mm²", "range: no validation", "\nstatic ", "\nfc1 "):
        assert text in done.stdout
    assert {file.stem for file in tool.folder.glob("out/*.png")} == {"chips", "chip_layers"}


@pytest.mark.slow
def test_a_chip_that_cannot_run_is_named_and_the_others_are_compared(tool):
    words = "compare configs/tiki_taka.yaml configs/systolic.yaml --workload workloads/vgg8.yaml"
    done = tool.run(words, "--area 50 --batch 1")
    assert "tiki_taka cannot run in this area: " in done.stdout
    assert "holding the whole network takes" in done.stdout
    assert done.stdout.count("tiki_taka") == 1 < done.stdout.count("systolic")


@pytest.mark.slow
def test_a_search_reaches_every_chip():
    comparison = compare("pcm_inference digital_imc", 45, **{"mapping.search": "energy"})
    assert [r["config"]["mapping.search"] for r in comparison.reports.values()] == ["energy"] * 2


@pytest.mark.slow
def test_bad_input_is_refused(tool):
    for words, message in (
        (CHIPS, "expected a workload"),
        ("configs/systolic.yaml tiny.yaml", "two or more configs"),
        (f"{CHIPS} tiny.yaml --area 5ns", "--area"),
        (f"{CHIPS} tiny.yaml --area 1", "no chip can run in 1 mm²"),
        (f"{CHIPS} tiny.yaml --set chip.tiles=3", "give --area"),
        (f"{CHIPS} tiny.yaml --area 50 --task inference --set adc.bist=3", "adc.bits"),
        (f"{CHIPS} none.yaml --area 50 --task inference", "none.yaml"),
        ("a b --area 50", "needs configs"),
        ("a b c", "expected two runs"),
    ):
        tool.refuses(["compare", words], message)
