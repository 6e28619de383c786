import signal
import sys
from functools import wraps
from pathlib import Path

import numpy as np
import pytest

from isingrs import IsingModel, _core

# Programs, which must not be imported in search of doctests.
collect_ignore = ["robustness/capped.py", "robustness/fuzz.py"]


def pytest_addoption(parser):
    parser.addoption("--seed-shift", type=int, default=0, help="draw other tables and samples")


def pytest_configure(config):
    """Shifts the seeds of the tests' own noise, of samples and of inference. Models stay."""
    if not (shift := 1000 * config.getoption("--seed-shift")):
        return
    default_rng = np.random.default_rng

    def shifted_rng(seed=None):
        is_own = not sys._getframe(1).f_globals["__name__"].startswith("isingrs")
        return default_rng(seed + shift if is_own and isinstance(seed, int) else seed)

    def shifted(method):
        @wraps(method)
        def call(*arguments, **options):
            if isinstance(options.get("seed"), int):
                options["seed"] += shift
            return method(*arguments, **options)

        return call

    np.random.default_rng = shifted_rng
    IsingModel.sample, IsingModel.infer = shifted(IsingModel.sample), shifted(IsingModel.infer)


@pytest.fixture(scope="session")
def data_folder():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real data sets are not in ../shared/data")
    return folder


@pytest.fixture(params=_core.available_backends())
def backend(request):
    """Runs a test once on each instruction set that the processor has."""
    before = _core.active_backend()
    _core.activate_backend(request.param)
    yield request.param
    _core.activate_backend(before)


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A shell that starts the tests in the background has them ignore Ctrl-C."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
