import inspect
import re
from pathlib import Path

import isingrs as ir


def test_the_overview_benchmark_names_every_public_function():
    source = (Path(__file__).parents[1] / "benches" / "suites" / "overview.py").read_text()
    public = {
        name
        for module in (ir, ir.graphs, ir.theory, ir.plot, ir.experiments)
        for name in module.__all__
        if inspect.isfunction(member := getattr(module, name)) or hasattr(member, "fit")
    }
    for kind in (ir.IsingModel, ir.PackedSamples):
        public |= {name for name in dir(kind) if name[0] != "_" and callable(getattr(kind, name))}
    assert len(public) > 60
    assert public - set(re.findall(r"\w+", source)) == set()
