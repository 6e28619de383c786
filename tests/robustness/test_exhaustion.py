"""Running out of memory or disk."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp

import isingrs as ir
import workloads

resource = pytest.importorskip("resource")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")

# Without spare arenas, glibc asks the system for nearly every block.
TIGHT = {"MALLOC_ARENA_MAX": "1", "MALLOC_MMAP_THRESHOLD_": "65536"}


def run_python(*arguments):
    return subprocess.check_output([sys.executable, *arguments], text=True, env=os.environ | TIGHT)


@on_linux
def test_under_a_memory_cap_every_call_ends_or_raises():
    report = run_python(Path(__file__).with_name("capped.py"), "1", "1", "12")
    outcomes = {outcome for line in report.splitlines() for outcome in line.split("\t")[1:]}
    assert outcomes - {"no module or thread"} == {"done", "MemoryError"}, report


@on_linux
def test_the_process_goes_on_after_running_out():
    program = """
import resource, numpy as np, isingrs as ir
n = 400_000
chain = ir.IsingModel(np.c_[np.arange(n - 1), np.arange(1, n)], 0.2, np.zeros(n))
chain.infer(method="bp")
used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (used + 2**24,) * 2)
try:
    chain.sample(8)
except MemoryError:
    print(ir.IsingModel([], [], [0.0]).infer().marginals[0])
"""
    assert run_python("-c", program) == "0.5\n"


@pytest.mark.parametrize(
    "call",
    [
        lambda: workloads.ferro(100, 0).sample(10**13),
        lambda: ir.PackedSamples(sp.coo_array((10**13, 100), dtype=bool)),
        lambda: ir.PackedSamples(np.eye(2, 10**6, dtype=bool)).correlation_matrix(),
        lambda: ir.PseudoLikelihood(l2=1).fit(np.arange(2)[:, None].repeat(10**6, axis=1)),
        lambda: ir.IsingModel.random(ir.graphs.lattice(60), 0.1).infer(method="exact"),
        lambda: ir.IsingModel([], [], np.zeros(10**6)).to_binary(),
    ],
)
def test_a_job_too_large_for_any_machine_is_refused(call):
    with pytest.raises(MemoryError, match=r"GiB|too large"):
        call()


WRITERS = {
    "model": lambda model, path: model.save(path),
    "uai": lambda model, path: model.to_uai(path),
    "samples": lambda model, path: model.sample(100, packed=True).save(path),
    "evidence": lambda _, path: ir.write_uai_evidence(path, dict.fromkeys(range(2000), 1)),
}


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("room", [0, 5000])
def test_a_full_disk_leaves_the_old_file_and_no_other(name, room, tmp_path):
    model, path = workloads.ferro(2000, 0), tmp_path / "file"
    path.write_text("old")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (room, limits[1]))
    try:
        with pytest.raises(OSError, match="too large"):
            WRITERS[name](model, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")
