"""`crosstile macros`, and the fit of its parts, on invented macros."""

import csv
import io
import json
import sys
from dataclasses import replace

import numpy as np
import pytest
import yaml
from conftest import ROOT
from crosstile.cli import main
from crosstile.macros.design import design_of
from crosstile.macros.table import macro_of, read_records
from pytest import approx

sys.path.insert(0, str(ROOT / "python"))
from validation.fit import command
from validation.fit.converters import CONVERTERS
from validation.fit.laws import Totals
from validation.fit.parts import PARTS, PRIORS
from validation.fit.regression import Measurement, Sample, quantiles
from validation.macros import SCORES

HEADER = (
    "paper,kind,compute_model,cell,node_nm,supply_v,core_kb,rows,dot_length,input_bits,"
    "weight_bits,adc_bits,adcs,cycle_ns"
)
PLAIN = "a,SRAM,QR,8T1C,28,1,64,256,128,4,2,8,32,20"
EVERY_PART = [
    PLAIN,
    "b,SRAM,QS,6T,65,,16,,16,1,1,5,16,4.5",
    "c,eDRAM,IS,3T,12,0.7,32,128,128,2,1.5,4,64,9",
    "d,SRAM,,8T,22,0.6,128,1024,64,8,1,7,1,3",
    "e,eNVM,IS,PCM,14,0.8,256,256,256,8,4,12,256,130",
    "f,eNVM,IS,STT-MRAM,22,0.8,128,256,128,1,1,1,128,300",
    "g,eNVM,IS,1T1R,130,1.2,64,256,9,1,2,4,8,10",
    "h,DIMC,DIMC,6T,5,0.9,64,256,64,4,4,,16,3",
]
STORED = json.loads(SCORES.read_text())


@pytest.fixture
def file(tmp_path):
    return tmp_path / "macros.csv"


def designs_of(file, rows):
    file.write_text("\n".join([HEADER, *rows]))
    return [design_of(macro_of(record)) for record in read_records(file)]


def results(file, capsys, *options):
    assert main(["macros", str(file), *options]) == 0
    return list(csv.DictReader(io.StringIO(capsys.readouterr().out)))


def test_a_macro_costs_what_its_parts_add_up_to(file, capsys, sim):
    file.write_text(f"{HEADER}\n{PLAIN}\n")
    [row] = results(file, capsys, "--out", str(sim.folder))
    k = STORED["coefficients"]
    # At 28 nm and 1 V nothing scales. The tile has 256 by 128 weights, of which 128 by 32 are read.
    femtojoules = (
        32 * (k["sar_ff"] * (8 + 0.65536) + k["bias_ua"] * 20)
        + 128 * 4 * k["driver_ff"]
        + 128 * 128 * 2 * k["line_ff"]
        + 0.25 * 128 * 32 * 2 * 2 * k["cell_ff"]
    )
    um2 = 32 * k["sar_um2"] + 256 * 4 * k["driver_um2"] + 65536 * k["sram_um2"]
    um2 += 512 * k["decoder_um2"] + k["control_um2"]
    for quantity, unit, value in (("energy", "pj", femtojoules / 1e3), ("area", "mm2", um2 / 1e6)):
        assert float(row[f"{quantity}_{unit}"]) == approx(value, rel=1e-5)
        for end in ("low", "high"):
            factor = STORED["scores"]["fitted"][quantity][end]
            assert float(row[f"{quantity}_{end}_{unit}"]) == approx(value * factor, rel=1e-5)
    kept = sim.report("macro1.yaml", "macro1.workload.yaml")
    assert kept["total"]["forward"]["analog_macs"] == 128 * 32


def test_the_simulator_gives_the_numbers_of_the_fit_for_every_part(file, capsys):
    designs = designs_of(file, EVERY_PART)
    used = {pair for design in designs for pair in design.parts.items()}
    assert used == {(section, name) for section in PARTS for name in PARTS[section]}
    rows = results(file, capsys)
    assert [row["paper"] for row in rows] == list("abcdefgh")
    for quantity, column in command.COLUMNS.items():
        expected = Totals(designs, quantity)(STORED["coefficients"])
        assert [float(row[column]) for row in rows] == approx(list(expected), rel=1e-5)


def test_a_file_from_a_spreadsheet_gives_the_same(file, capsys):
    text = f"{HEADER},energy_pj\n{EVERY_PART[2]},1\n"
    file.write_text(text)
    clean = results(file, capsys)
    saved = text.replace(",", ";").replace(".", ",").replace("\n", "\r\n;;\r\n")
    file.write_bytes(saved.replace("kind", " Kind ").encode("utf-16"))
    assert results(file, capsys) == clean


def test_a_name_stays_text(file, capsys):
    file.write_text(f'{HEADER}\n"=1+1, et al."{PLAIN[1:]}')
    assert results(file, capsys)[0]["paper"] == "'=1+1, et al."


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{HEADER.replace('adcs', 'adc')}\n{PLAIN}", ':1: the header lacks the column "adcs"'),
        (f"{HEADER},adcs\n{PLAIN},1", ':1: the column "adcs" appears twice'),
        (f"{HEADER}\n{PLAIN}\n\n{PLAIN.replace(',28,', ',,')}", ":4: node_nm: expected a number"),
        (f"{HEADER}\n{PLAIN[:-3]}", ":2: cycle_ns: expected a number"),
        (f"{HEADER}\n{PLAIN.replace(',32,', ',,')}", ":2: adcs: expected a number"),
        (f"{HEADER}\n{PLAIN.replace(',128,', ',nan,')}", ":2: dot_length: expected a number"),
        (f"{HEADER}\n{PLAIN.replace(',128,', ',1.024,')}", "without a thousands separator"),
        (f"{HEADER}\n{PLAIN.replace('SRAM', 'ROM')}", ":2: kind: expected one of SRAM"),
        (f"{HEADER}\n{PLAIN},7", ":2: 15 cells, but the header has 14"),
        (f'{HEADER}\n"{PLAIN}', ":2: cannot read this row"),
        (HEADER, "a row for each macro"),
    ],
)
def test_a_bad_row_is_refused_with_its_line(file, capsys, text, message):
    file.write_text(text)
    assert main(["macros", str(file)]) == 2
    output, errors = capsys.readouterr()
    assert (output, errors.count("\n")) == ("", 1)
    assert message in errors


def test_guesses_are_announced(file, capsys):
    [high, blank] = designs_of(file, [PLAIN.replace(",1,", ",3.3,"), "h,DIMC,,,5,,8,,64,4,4,,,3"])
    assert (high.macro.supply_v, blank.macro.adcs) == (None, 32)
    errors = capsys.readouterr().err
    assert ":2: supply_v" in errors
    assert ":3: adcs is blank" in errors


def invented_sample(file, truth):
    """Twelve papers of six laboratories, which follow the laws exactly."""
    rows = [f"p{n},SRAM,QR,6T,28,1,256,512,{64 << n % 4},4,1,{3 + n // 2},64,9" for n in range(12)]
    designs = designs_of(file, rows)
    values = Totals(designs, "energy")(truth)
    return [Measurement(designs[n], f"lab{n % 6}", values[n]) for n in range(12)]


def test_the_fit_follows_the_data_but_never_sees_the_laboratory_that_it_predicts(file):
    priors = {name: prior.value for name, prior in PRIORS.items()}
    measurements = invented_sample(file, {name: 3 * value for name, value in priors.items()})
    errors = Sample(measurements, "energy").held_out_errors([])
    assert np.abs(errors).max() < np.log(1.5)  # the priors alone are off by 3
    own = np.array([each.laboratory == "lab0" for each in measurements])
    moved = [
        replace(each, value=each.value * 10) if is_own else each
        for each, is_own in zip(measurements, own, strict=True)
    ]
    its_converter = replace(CONVERTERS[0], laboratory="lab0")
    after = Sample(moved, "energy").held_out_errors([its_converter])
    assert after[own] == approx(errors[own] + np.log(10))
    assert not np.allclose(after[~own], errors[~own])


def test_a_paper_counts_once_however_many_rows_it_has(file):
    measurements = invented_sample(file, STORED["coefficients"])[:3]
    sample = Sample([*measurements, *[measurements[2]] * 5], "energy")
    assert sample.scores(np.log([1, 0.5, *[8] * 6]))["median"] == 2
    assert quantiles(np.arange(1.0, 20), np.ones(19), [0.1, 0.9]) == approx([2, 18])


def test_the_shipped_fit_keeps_its_converters_near_the_measured_ones():
    for converter in CONVERTERS:
        assert 1 / 2.1 < converter.ratio(STORED["coefficients"]) < 2.1


def test_the_shipped_intervals_are_those_of_the_stored_validation():
    for name, ends in yaml.safe_load(command.LIBRARY.read_bytes())["validation"].items():
        for quantity, score in STORED["scores"][name].items():
            assert [ends[f"{quantity}_{end}"] for end in ("low", "high")] == [
                score["low"],
                score["high"],
            ]
