"""The Python package's readers, each with good files to mutate. Only an InputError may escape.

With atheris installed, this file fuzzes one of them with coverage, and takes libFuzzer's options:

    .venv/bin/python tests/python/python_readers.py spec -max_total_time=60
"""

import argparse
import contextlib
import functools
import gzip
import io
import json
import os
import sys
import tempfile
from pathlib import Path

if __name__ == "__main__":
    import atheris

    atheris.instrument_imports(include=["crosstile"]).__enter__()

from crosstile import InputError
from crosstile.commands import compare, reorders, tokens
from crosstile.macros.design import design_of
from crosstile.macros.table import macro_of, read_records
from crosstile.plots.designs import designs_of
from crosstile.program import Simulator
from crosstile.results import Results
from crosstile.spec import read_spec

SPEC = b"""version: 1
config: configs/ttv2.yaml
workloads: [a.yaml, b.yaml]
seeds: 0..2
options: {batch: 8, dim: {n: 4}}
set: &fixed {adc: {count: 64}}
grid: {<<: {dac.bits: 4..8:2}, adc.bits: [6, 8], drift.times: [[0, 1d]]}
linked:
  - {tile.rows: [256, 512], tile.columns: [128, 512]}
"""
DRAWN = b"""config: c.yaml
workload: w.yaml
random:
  samples: 3
  seed: 0
  keys:
    noc.bandwidth: {min: 8e9, max: 128e9, log: true}
    digital.lanes: {min: 32, max: 512}
search:
  trials: 5
  keys: {dac.encoding: [amplitude, bit_stream]}
  minimize: [energy]
  constraints: [area <= 150 mm2, accuracy > 80%]
"""
ONEDNN = b"""onednn_verbose,v1,primitive,info,template:operation,engine,primitive,implementation,\
prop_kind,memory_descriptors,attributes,auxiliary,problem_desc,exec_time
Host::to_dense
onednn_verbose,v1,primitive,exec,cpu,reorder,jit:uni,undef,src:f32::ab dst:f32::ba,,,2x3,0.5
dnnl_verbose,exec,cpu,reorder,jit:uni,undef,src_f32::ab dst_bf16::ab,,,64x64,0.25
"""
LOG = b"""arrival_ns\tlayer\tphase\tstep\treorder_shape\treorder_format\treorder_ns
0\tfc\tforward\t0\t\t\t
1\tflat\tforward\t0\t2x3\tsrc_ba dst_ab\t12.5
"""
RESULTS = b"""point,adc.bits,workload,seed,status,reason,energy_j,latency_s,report
0,4,a.yaml,0,ok,,1e-06,0.5,points/a.json
1,6,a.yaml,1,ok,,2e-06,0.25,points/b.json
2,8,'=b.yaml,0,infeasible,"too, large",,,
"""
MACROS = b"""paper,kind,compute_model,cell,node_nm,supply_v,core_kb,rows,dot_length,input_bits,\
weight_bits,adc_bits,adcs,cycle_ns
a,SRAM,QR,8T1C,28,0.9,64,256,256,4,4,8,64,20
"b, c",eNVM,QS-IS,PCM,14,,512,,128,1,1.5,12,16,100
d,DIMC,,6T,5,0.5,16,,64,4,4,0,,2
"""
DESCRIPTION = {
    "version": 1,
    "varied": ["adc.bits", "workload", "seed"],
    "numbers": {"adc.bits": {"4": 4}},
    "objectives": {"energy_j": 1},
    "constraints": [["latency_s", "<", 1]],
}
PHASES = {
    phase: {"energy_j": 1e-6, "latency_s": 0.5, "busy_s": 0.25, "stall_s": 0.25}
    for phase in ("forward", "backward", "update")
}
REPORT = {"schema": 1, "workload": "w", "mode": "timing", "task": "inference", "batch": 1}
REPORT |= {"steps": 1, "seed": 0, "config": {"adc.bits": 4}, "total": PHASES}
REPORT |= {"layers": [{"name": "fc", "energy_j": 3e-6, "energy_by_component_j": {}, **PHASES}]}

simulator = functools.cache(Simulator)


def run(command, *words):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    command.run(parser.parse_args(list(map(str, words))))


def spec(file):
    read_spec(file, simulator())


def log(file):
    run(reorders, "-f", file, "-g", "name", "src", "-o", file.parent)


def results(file):
    for name, good in (("results.csv", RESULTS), ("sweep.json", json.dumps(DESCRIPTION).encode())):
        if name != file.name:
            file.with_name(name).write_bytes(good)
    table = Results(file.parent)
    for designs in designs_of(table, []):
        list(map(designs.family_levels, designs.families()))
        table.label(designs.best(), table.varied)
    table.report(table.index_of(0))


def report(file):
    run(compare, file, file)


def macros(file):
    for record in read_records(file):
        design_of(macro_of(record))


# By name: the reader, its file's name, and good contents.
READERS = {
    "spec": (spec, "spec.yaml", [SPEC, DRAWN]),
    "onednn": (log, "log", [ONEDNN, gzip.compress(ONEDNN, mtime=0)]),
    "log": (log, "log", [LOG, LOG.decode().encode("utf-16")]),
    "results": (results, "results.csv", [RESULTS, RESULTS.replace(b",", b";")]),
    "description": (results, "sweep.json", [json.dumps(DESCRIPTION).encode()]),
    "report": (report, "report.json", [json.dumps(REPORT).encode()]),
    "macros": (macros, "macros.csv", [MACROS]),
    "tokens": (
        tokens.stored_tokens,
        "report.json",
        [b'{"generated_tokens": [[1, 2, 3], [4, 5, 6]]}'],
    ),
}


def is_accepted(name, folder, contents):
    reader, file_name, _ = READERS[name]
    if reader is results and not (folder / "points").exists():
        (folder / "points").mkdir()
        (folder / "points/a.json").write_text(json.dumps(REPORT))
    (folder / file_name).write_bytes(contents)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        try:
            reader(folder / file_name)
        except InputError:
            return False
    return True


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        name, corpus = sys.argv.pop(1), Path(scratch, "corpus")
        corpus.mkdir()
        for number, seed in enumerate(READERS[name][2]):
            (corpus / str(number)).write_bytes(seed)
        feed = functools.partial(is_accepted, name, Path(scratch))
        atheris.Setup([*sys.argv, os.fspath(corpus)], lambda contents: feed(contents) and None)
        atheris.Fuzz()
