#!/usr/bin/env python3
"""Writes the register map's C header, Python names and manual page from registers.toml."""

import argparse
import sys
import tomllib
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
SOURCE = "sim/cosim/peripheral/registers.toml"
NOTICE = f"Made from {SOURCE} by python/make_registers.py; do not edit."
BYTES = {"u32": 4, "f32": 4, "u64": 8}
ACCESS = {"r": "READ", "w": "WRITE", "rw": "READ_WRITE", "w1c": "CLEAR"}
HEADINGS = {"IRQ": "IRQ_ENABLE and IRQ_STATUS", "FORMAT": "INPUT_FORMAT"}

Table = dict[str, Any]


def size_of(register: Table) -> int:
    return int(register.get("bytes") or BYTES[register["type"]])


def check(table: Table) -> None:
    end = 0
    for register in table["registers"]:
        offset, size = register["offset"], size_of(register)
        if offset < end or offset % min(size, 8) != 0 or offset + size > table["window"]:
            sys.exit(f"{SOURCE}: {register['name']} is out of order, unaligned or out of range")
        end = offset + size


def meaning(entry: Table) -> str:
    prefix = f"{entry['only'].capitalize()} only. " if "only" in entry else ""
    return f"{prefix}{entry['doc']}"


def number(value: int) -> str:
    return f"0x{value:X}" if value > 255 else str(value)


def c_header(table: Table) -> str:
    lines = [
        f"/* {NOTICE} */",
        "/* clang-format off */",
        "#ifndef CROSSTILE_REGISTERS_H",
        "#define CROSSTILE_REGISTERS_H",
        "",
        f"#define CROSSTILE_MAP_VERSION {table['version']}u",
        f"#define CROSSTILE_MAP_BYTES 0x{table['window']:X}u",
        "",
        "/* Byte offsets. A 64-bit register has its low word first. */",
    ]
    for register in table["registers"]:
        lines += [
            f"/* {register['type']}, {register['access']}. {meaning(register)} */",
            f"#define CROSSTILE_REG_{register['name']} 0x{register['offset']:03X}u",
        ]
        if "bytes" in register:
            lines.append(f"#define CROSSTILE_{register['name']}_BYTES {register['bytes']}u")
    for group, values in table["values"].items():
        lines.append("")
        for value in values:
            name = f"CROSSTILE_{group}_{value['name']}"
            lines += [f"/* {meaning(value)} */", f"#define {name} {number(value['value'])}u"]
    lines += ["", "/* X(name, bytes, access) for each register. */"]
    rows = [
        f"    X({register['name']}, {size_of(register)}, {ACCESS[register['access']]})"
        for register in table["registers"]
    ]
    lines.append(" \\\n".join(["#define CROSSTILE_FOR_EACH_REGISTER(X)", *rows]))
    return "\n".join([*lines, "", "#endif", ""])


def python_module(table: Table) -> str:
    lines = [f'"""{NOTICE}"""', "", "from enum import IntEnum", "", "", "class Register(IntEnum):"]
    lines += [f"    {each['name']} = 0x{each['offset']:03X}" for each in table["registers"]]
    for group, values in table["values"].items():
        lines += ["", "", f"class {group.capitalize()}(IntEnum):"]
        lines += [f"    {value['name']} = {number(value['value'])}" for value in values]
    return "\n".join([*lines, ""])


def manual_page(table: Table) -> str:
    lines = [
        "# Register map",
        "",
        f"<!-- {NOTICE} -->",
        "",
        f"Version {table['version']}, 0x{table['window']:X} bytes, for both devices of "
        "[cosimulation.md](cosimulation.md).",
        "`<crosstile/registers.h>` has the same names for C, such as `CROSSTILE_REG_STATUS` and",
        "`CROSSTILE_STATUS_BUSY`. A 64-bit register has its low word first. Those from 0x100 up",
        "change only when a job ends. Reset clears all but `ID`, `VERSION` and the tile's size.",
        "",
        "| offset | name | type | access | meaning |",
        "|---|---|---|---|---|",
    ]
    for register in table["registers"]:
        kind = f"{register['bytes']} bytes" if "bytes" in register else register["type"]
        lines.append(
            f"| 0x{register['offset']:03X} | `{register['name']}` | {kind} "
            f"| {register['access']} | {meaning(register)} |"
        )
    for group, values in table["values"].items():
        heading = HEADINGS.get(group, group)
        lines += ["", f"## {heading}", "", "| value | name | meaning |", "|---|---|---|"]
        lines += [
            f"| {number(value['value'])} | `{value['name']}` | {meaning(value)} |"
            for value in values
        ]
    return "\n".join([*lines, ""])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="fail if a file is out of date")
    only_checks = parser.parse_args().check
    table = tomllib.loads((ROOT / SOURCE).read_text())
    check(table)
    for name, text in {
        "include/crosstile/registers.h": c_header(table),
        "python/crosstile/cosim/registers.py": python_module(table),
        "docs/registers.md": manual_page(table),
    }.items():
        if not only_checks:
            (ROOT / name).write_text(text)
        elif (ROOT / name).read_text() != text:
            sys.exit(f"{name} is out of date; run python/make_registers.py")


if __name__ == "__main__":
    main()
