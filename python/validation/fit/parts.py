"""The fitted parts: their laws, and what is believed of each coefficient before the fit."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Prior:
    value: float
    deviation: float = 1.0
    """Of its natural logarithm."""


# Capacitances are in fF and currents in µA, so energies come out in fJ. Areas are in µm² at 28 nm.
PRIORS = {
    "sar_ff": Prior(100, 0.7),  # ZigZag-IMC's, for each bit
    "sense_ff": Prior(30),
    "time_share": Prior(1),
    "bias_ua": Prior(1, 1.5),
    "clamp_ua": Prior(5, 1.5),
    "driver_ff": Prior(30),
    "line_ff": Prior(0.3),
    "cell_ff": Prior(4),
    "current_gain": Prior(3),
    "delay_share": Prior(1),
    "cell_ua": Prior(0.02, 1.5),
    "access_ff": Prior(10),
    "conduction": Prior(1, 1.5),
    "sar_um2": Prior(1000, 0.7),  # at 8 bits
    "doublings": Prior(0.88, 0.3),  # ZigZag-IMC's, for each bit
    "sense_um2": Prior(30),
    "driver_um2": Prior(7),
    "sram_um2": Prior(0.3),
    "device_um2": Prior(0.2),
    "decoder_um2": Prior(10),
    "writer_um2": Prior(50),
    "control_um2": Prior(2000, 1.5),
    "shrink": Prior(1.5, 0.2),
    "adder_ff": Prior(4),
    "accumulator_ff": Prior(100),
    "adder_um2": Prior(2),
    "bit_um2": Prior(0.5),
}
UNITS = {
    "energy": "fJ",
    "read_energy": "fJ",
    "area": "um2",
    "mac_energy": "fJ",
    "weight_area": "um2",
}

# The exponents of the node are those of configs/library/scaling.yaml.
ANALOG = "supply^2 * (node / 28)^0.46"
LOGIC = "supply^2 * (node / 28)^0.57"
SHRUNK = "(node / 28)^shrink"
BIAS = "bias_ua * supply * 1e9 / rate"
CLAMP = "clamp_ua * supply * pass_ns"
STEPS = f"sar_ff * (bits + 4^bits / 1e5) * {ANALOG}"
SENSING = f"sense_ff * bits * {ANALOG} + {BIAS}"
SAR_AREA = "sar_um2 * 2^(doublings * (bits - 8)) * node / 28"
SENSE_AREA = "sense_um2 * bits * node / 28"
SWITCHING = f"cell_ff * devices * sqrt(input_bits) * {LOGIC}"
CURRENT = "cell_ua * devices * supply * pass_ns"
SRAM_AREA = f"sram_um2 * devices * {SHRUNK}"
RESISTIVE = {
    "read_energy": f"conduction * read_voltage^2 * conductance_us * pass_ns + access_ff * {LOGIC}",
    "area": f"device_um2 * devices * {SHRUNK}",
}


@dataclass(frozen=True)
class Part:
    about: str
    laws: dict[str, str]
    based_on: str = ""
    """It gives the figures that macros' totals say nothing of, such as times and writes."""
    assumed: dict[str, float] = field(default_factory=dict)
    """A resistive cell's read_voltage and conductance_us."""


PARTS = {
    "adc": {
        "column_sar": Part(
            "A successive-approximation converter on a long sum of charge, with a bias current.",
            {"energy": f"{STEPS} + {BIAS}", "area": SAR_AREA},
            "built_in",
        ),
        "clamped_sar": Part(
            "`column_sar` behind an amplifier that holds a resistive column during the pass.",
            {"energy": f"{STEPS} + {BIAS} + {CLAMP}", "area": SAR_AREA},
            "built_in",
        ),
        "sense_amplifier": Part(
            "One decision for each bit, on a sum of at most 32 cells, whose levels are far apart.",
            {"energy": SENSING, "area": SENSE_AREA},
            "built_in",
        ),
        "clamped_sense_amplifier": Part(
            "`sense_amplifier` on a resistive column.",
            {"energy": f"{SENSING} + {CLAMP}", "area": SENSE_AREA},
            "built_in",
        ),
        "time_to_digital": Part(
            "It measures the delay of a chain of `time_domain` cells.",
            {"energy": f"time_share * {STEPS} + {BIAS}", "area": SAR_AREA},
            "built_in",
        ),
        "adder_tree": Part(
            "The costs of a digital macro's adders and accumulator; `bits` is a weight's width. "
            "It needs `adc.conversion_time`.",
            {
                "energy": f"(adder_ff * cells * bits * input_bits + accumulator_ff) * {LOGIC}",
                "area": "adder_um2 * cells * bits * input_bits * (node / 28)^1.5",
            },
        ),
    },
    "dac": {
        "row_driver": Part(
            "A row's input register and driver, of one bit or several.",
            {"energy": f"driver_ff * bits * {ANALOG}", "area": "driver_um2 * bits * node / 28"},
        ),
        "digital_input": Part(
            "A digital macro's inputs, whose costs are within `adder_tree`.",
            {"energy": "0", "area": "0"},
        ),
    },
    "cell": {
        "charge_sram": Part(
            "SRAM or eDRAM bits that share the charge of their capacitors.",
            {"read_energy": SWITCHING, "area": SRAM_AREA},
            "sram",
        ),
        "discharge_sram": Part(
            "SRAM or eDRAM bits that draw charge from their bit line, and a current all the while.",
            {"read_energy": f"{SWITCHING} + {CURRENT}", "area": SRAM_AREA},
            "sram",
        ),
        "current_sram": Part(
            "SRAM bits whose currents are summed.",
            {"read_energy": f"current_gain * {SWITCHING} + {CURRENT}", "area": SRAM_AREA},
            "sram",
        ),
        "time_domain": Part(
            "SRAM bits that each delay an edge.",
            {"read_energy": f"delay_share * {SWITCHING}", "area": SRAM_AREA},
            "sram",
        ),
        "fitted_reram": Part(
            "`reram` with the reads and the area of measured macros.",
            RESISTIVE,
            "reram",
            {"read_voltage": 0.2, "conductance_us": 10},
        ),
        "fitted_pcm": Part(
            "`pcm` with the reads and the area of measured macros.",
            RESISTIVE,
            "pcm",
            {"read_voltage": 0.2, "conductance_us": 25},
        ),
        "fitted_mram": Part(
            "A magnetic tunnel junction with an access transistor. It has no figures for writes.",
            RESISTIVE,
            assumed={"read_voltage": 0.1, "conductance_us": 100},
        ),
        "digital_sram": Part(
            "A digital macro's bits, whose reads are within `adder_tree`.",
            {"read_energy": "0", "area": "bit_um2 * devices * (node / 28)^1.5"},
            "sram",
        ),
    },
    "wire": {
        "word_line": Part(
            "A line that swings by the supply, past every device of its row.",
            {"energy": f"line_ff * devices * {LOGIC}"},
        )
    },
    "control": {
        "volatile": Part(
            "Decoders, write drivers, multiplexers and timing of an SRAM or eDRAM array.",
            {"area": f"(decoder_um2 * (rows + columns * devices) + control_um2) * {SHRUNK}"},
        ),
        "nonvolatile": Part(
            "The same, with the level shifters and current sources that program resistive cells.",
            {"area": f"(writer_um2 * (rows + columns * devices) + control_um2) * {SHRUNK}"},
        ),
    },
}
DIGITAL_TILE = Part(
    "",
    {
        "mac_energy": "(adder_ff * weight_bits + accumulator_ff * weights_per_multiplier / rows"
        f" / bits_per_cycle) * input_bits * {LOGIC}",
        "weight_area": "(adder_um2 * bits_per_cycle / weights_per_multiplier + bit_um2)"
        " * weight_bits * (node / 28)^1.5",
    },
)
