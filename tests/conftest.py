import signal
from pathlib import Path

import pytest

from isingrs import _core

# Programs, which must not be imported in search of doctests.
collect_ignore = ["robustness/capped.py", "robustness/fuzz.py"]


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
