"""Runs the product beside its peers: `python benches/run.py [suite[:part-of-a-name] ...]`.

`--backend=avx2` picks an instruction set. The worst ratios are listed at the end.

A suite is a module in `suites/`. Each of its `bench_*` functions yields comparisons or lines.
"""

import importlib
import sys
from pathlib import Path

import harness
import isingrs.estimators.base  # noqa: F401 - so that no timing includes importing scikit-learn
from isingrs import _core


def main(requests: list[str]) -> None:
    for option in [request for request in requests if request.startswith("--backend=")]:
        _core.activate_backend(option.partition("=")[2])
        requests.remove(option)
    comparisons = []
    suites = sorted(path.stem for path in (Path(__file__).parent / "suites").glob("*.py"))
    print(f"{_core.available_cores()} cores, {_core.active_backend()} back end\n")
    print("| Job | isingrs | Peer | Peer's time | Speed-up |\n|---|---|---|---|---|")
    for request in requests or suites:
        suite, _, part = request.partition(":")
        for name, bench in list(vars(importlib.import_module(f"suites.{suite}")).items()):
            if name.startswith("bench_") and part in name:
                try:
                    for row in bench():
                        print(row, flush=True)
                        comparisons += [row] * isinstance(row, harness.Comparison)
                except (ModuleNotFoundError, FileNotFoundError) as absent:
                    print(f"skipped {suite}:{name}: {absent}", file=sys.stderr)
    slower = sorted((row for row in comparisons if row.ratio < 1), key=lambda row: row.ratio)
    print(f"\nSlower than the peer in {len(slower)} of {len(comparisons)}:", *slower, sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
