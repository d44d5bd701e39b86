"""`scripts/validate --fit FILE.csv`."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from crosstile.errors import InputError
from crosstile.files import write_bytes
from crosstile.macros.design import Design, design_of
from crosstile.macros.estimate import estimate
from crosstile.macros.table import Record, macro_of, read_records
from crosstile.program import Simulator

from validation.fit.converters import CONVERTERS
from validation.fit.library_file import library_text
from validation.fit.parts import PRIORS
from validation.fit.regression import Measurement, Sample
from validation.macros import SCORES
from validation.runs import ROOT

LIBRARY = ROOT / "configs" / "library" / "fitted.yaml"
COLUMNS = {"energy": "energy_pj", "area": "area_mm2"}


def sample_of(rows: Sequence[tuple[Record, Design]], quantity: str, is_digital: bool) -> Sample:
    """Rows without this result are left out, and so are areas that are flagged as doubtful."""
    measurements = []
    for record, design in rows:
        if not record.text("group"):
            raise InputError(f"{record.origin}: group: expected a laboratory, got nothing")
        value = record.optional(COLUMNS[quantity], (1e-9, 1e9))
        is_doubted = quantity == "area" and "area:" in record.text("flags")
        if value and not is_doubted and (design.macro.kind == "DIMC") == is_digital:
            measurements.append(Measurement(design, record.text("group"), value))
    if len({each.laboratory for each in measurements}) < 3:
        raise InputError(
            f"{rows[-1][0].origin}: expected {COLUMNS[quantity]} of "
            f"{'digital' if is_digital else 'analog'} macros from at least 3 laboratories"
        )
    return Sample(measurements, quantity)


def with_unfitted_parts(design: Design) -> Design:
    cell = "pcm" if design.parts["cell"] == "fitted_pcm" else "reram"
    cell = cell if design.macro.kind == "eNVM" else "sram"
    return replace(design, parts={"adc": "sar", "dac": "voltage", "cell": cell, "wire": "gated"})


def simulated(designs: Sequence[Design], quantity: str) -> Any:
    simulator = Simulator()
    with tempfile.TemporaryDirectory() as folder:
        results = [estimate(design, simulator, Path(folder, "macro")) for design in designs]
    return np.array([result.figures[COLUMNS[quantity]] for result in results])


def _baselines(sample: Sample, quantity: str) -> dict[str, Any]:
    unfitted = simulated([with_unfitted_parts(design) for design in sample.designs], quantity)
    amounts = [
        each.dot_length * each.adcs * each.input_bits * each.weight_bits
        if quantity == "energy"
        else each.stored_bits
        for each in (design.macro for design in sample.designs)
    ]
    return {
        "unfitted": sample.scores(np.log(sample.values / unfitted)),
        "constant": sample.scores(sample.errors_of_a_constant(amounts)),
    }


def fit(file: Path) -> None:
    """Writes the fitted parts and their scores, and then checks the parts in the simulator."""
    rows = [(record, design_of(macro_of(record))) for record in read_records(file)]
    samples = {
        (name, quantity): sample_of(rows, quantity, is_digital=name == "fitted_digital")
        for name in ("fitted", "fitted_digital")
        for quantity in COLUMNS
    }
    coefficients = {name: prior.value for name, prior in PRIORS.items()}
    scores: dict[str, Any] = {}
    for (name, quantity), sample in samples.items():
        is_analog = name == "fitted"
        converters = [each for each in CONVERTERS if is_analog and each.quantity == quantity]
        coefficients |= sample.fit(converters)
        found = {name: sample.scores(sample.held_out_errors(converters))}
        for model, figures in (found | (_baselines(sample, quantity) if is_analog else {})).items():
            scores.setdefault(model, {})[quantity] = figures
    write_bytes(LIBRARY, library_text(coefficients, scores, [row[1] for row in rows]).encode())
    results = {"version": 1, "scores": scores, "coefficients": coefficients}
    write_bytes(SCORES, (json.dumps(results, indent=1) + "\n").encode())
    for (_, quantity), sample in samples.items():
        expected = sample.totals(coefficients)
        np.testing.assert_allclose(simulated(sample.designs, quantity), expected, rtol=1e-6)
