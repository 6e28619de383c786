"""Runs calls under caps on the address space, each in a forked child, and prints how they end.

`python capped.py SCALE ROOM...`: the scale of the inputs, and the MiB that a call may add.
"""

import os
import pickle
import resource
import sys
import warnings
from functools import partial
from pathlib import Path

import numpy as np

import isingrs as ir

ENDINGS = {0: "done", 1: "MemoryError", 2: "no module or thread", 3: "other exception"}

scale, *caps = [int(argument) for argument in sys.argv[1:]]
rng = np.random.default_rng(0)


def sparse_model(n):
    edges = np.unique(np.sort(rng.integers(n, size=(3 * n // 2, 2))), axis=0)
    return ir.IsingModel(edges[edges[:, 0] < edges[:, 1]], 0.25, rng.uniform(-0.3, 0.3, n))


large, wide_model = sparse_model(100_000 * scale), sparse_model(3000 * scale)
wide = wide_model.sample(512, seed=0, packed=True)
tall = sparse_model(24).sample(200_000 * scale, seed=0, packed=True)
factor = (rng.random((1000, 1000 * scale)) < 0.2) ^ (rng.random((1000, 1)) < 0.5)
gaps = np.where(rng.random((200, 3000 * scale)) < 0.1, np.nan, 1)
grid = ir.IsingModel.random(ir.graphs.lattice(19), 0.3)
CALLS = {
    "pack": partial(ir.PackedSamples, gaps),
    "unpack": tall.to_numpy,
    "take": partial(tall.take, slice(None, None, -1)),
    "pickle": lambda: pickle.loads(pickle.dumps((large, tall))),
    "counts": partial(wide.counts, rng.integers(100, size=(100_000 * scale, 6))),
    "matrix": ir.PackedSamples(factor).correlation_matrix,
    "model": partial(ir.IsingModel, large.edges, large.couplings, large.fields),
    "high_girth": partial(ir.graphs.high_girth, 30_000 * scale, mean_degree=2.2),
    "sample": partial(large.sample, 200, packed=True),
    "clusters": partial(large.sample, 200, method="swendsen_wang", sweeps=1, packed=True),
    "exact": grid.infer,
    "bp": partial(large.infer, method="bp"),
    "monte_carlo": partial(wide_model.infer, method="monte_carlo", effort=1e-3),
    "bounds": partial(large.marginal_bounds, depth=2),
    "most_probable": partial(large.most_probable, effort=1e-3),
    "predict_proba": partial(wide_model.predict_proba, gaps),
    "diagnose": partial(ir.theory.diagnose, large),
    "dependent": partial(ir.CMIT(0, fit_parameters=False).fit, factor),
    "complete": partial(ir.PseudoLikelihood(l2=1e6).fit, factor[:100, : 500 + 100 * scale]),
    "bootstrap": partial(ir.bootstrap, ir.ChowLiu(), tall, n_resamples=2),
}
for kind in (ir.ExtendedChowLiu, ir.CorrelationThreshold, ir.CMIT, ir.SparseIsing):
    CALLS |= {f"{kind.__name__}, wide": partial(kind().fit, wide)}
for kind in (ir.SparseIsing, ir.InteractionScreening, ir.MaximumLikelihood):
    CALLS |= {f"{kind.__name__}, tall": partial(kind().fit, tall)}


def outcome(call, room):
    if (child := os.fork()) == 0:
        ending = 3
        try:
            used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
            resource.setrlimit(resource.RLIMIT_AS, (used + room, used + room))
            call()
            ending = 0
        except MemoryError:
            ending = 1
        except (ImportError, OSError, RuntimeError):
            ending = 2
        finally:
            os._exit(ending)
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    return ENDINGS.get(code, f"died with {code}")


warnings.simplefilter("ignore")
for name, call in CALLS.items():
    print(name, *(outcome(call, cap << 20) for cap in caps), sep="\t", flush=True)
