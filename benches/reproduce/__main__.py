"""Repeats the papers' experiments, and writes docs/reproduction.md with its figures."""

import argparse
import sys
import time
from pathlib import Path
from types import ModuleType

import joblib

from . import beyond_decay, high_girth, published_table, scaling, thresholding
from .page import reflow

_EXPERIMENTS = (scaling, thresholding, beyond_decay, published_table, high_girth)
_OPENING = """\
# The papers' experiments

`python -m benches.reproduce` writes this page and its figures, in {minutes:.1f} CPU-minutes.
Every run is seeded. The first paper is Anandkumar, Tan and Willsky's, and the second is Heinemann
and Globerson's; [Theory](theory.md) has their statements and our corrections. n is the number of
variables, m of samples, and c the mean degree. Wrong edges are false plus missed ones.
"""


def _measure(experiment: ModuleType, kept: Path | None) -> tuple[object, float]:
    """The results and the CPU-seconds that they took."""
    if kept and kept.exists():
        return joblib.load(kept)
    start = time.process_time()
    measured = experiment.measure(), time.process_time() - start
    if kept:
        kept.parent.mkdir(parents=True, exist_ok=True)
        joblib.dump(measured, kept)
    return measured


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches.reproduce", description=__doc__)
    parser.add_argument("--docs", type=Path, default=Path(__file__).parents[2] / "docs")
    parser.add_argument(
        "--cache", type=Path, help="keep measurements in this folder, and reuse any there"
    )
    options = parser.parse_args()
    (options.docs / "figures").mkdir(parents=True, exist_ok=True)
    sections, total = [], 0.0
    for experiment in _EXPERIMENTS:
        name = experiment.__name__.rpartition(".")[2]
        results, seconds = _measure(experiment, options.cache and options.cache / name)
        print(f"{name}: {seconds:.0f} CPU-seconds", file=sys.stderr)
        sections.append(experiment.report(results, options.docs / "figures" / f"{name}.png"))
        total += seconds
    page = "\n".join([_OPENING.format(minutes=total / 60), *sections])
    (options.docs / "reproduction.md").write_text(reflow(page), encoding="utf-8")


if __name__ == "__main__":
    main()
