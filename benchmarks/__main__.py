"""Print the tables of docs/performance.md."""

from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import accuracy, curves, few_labels, pages, review, speed, tables, targets, workarounds
from benchmarks.harness import measure_function

# Each part takes the scratch and corpora directories, and yields the header and then the rows of one table.
MODULES = (speed, targets, curves, tables, accuracy, pages, review, few_labels, workarounds)
PARTS = {name: part for module in MODULES for name, part in module.PARTS.items()}

parser = ArgumentParser("python -m benchmarks", description=__doc__)
parser.add_argument("corpora", nargs="?", type=Path, help="a directory of more data, as docs/performance.md describes")
parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
arguments = parser.parse_args()
with TemporaryDirectory() as scratch_directory:
    measure_function("inputs:write_inputs", scratch_directory, arguments.corpora or "")
    for name in arguments.only:
        print(f"\n{name}\n")
        for index, row in enumerate(PARTS[name](Path(scratch_directory), arguments.corpora)):
            print("|", " | ".join(row), "|", flush=True)
            if index == 0:
                print("|" + " --- |" * len(row))
