"""Spreads fits, resampling and experiments over a Dask cluster. Needs the ``dask`` extra."""

import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

import joblib

from isingrs import _core
from isingrs._tuning import BYTES_AT_ONCE, CLUSTER_POLL_SECONDS
from isingrs._utils.runner import open_cluster, running
from isingrs.data.samples import PackedSamples
from isingrs.variables import Variables

try:
    import distributed
except ImportError as error:
    raise ImportError("isingrs.cluster needs Dask; install isingrs with its dask extra") from error

__all__ = ["on_cluster"]


@contextmanager
def on_cluster(client: distributed.Client) -> Iterator[None]:
    """Within this block, do the heavy work on the client's workers.

    Fits send their table to each worker once, in pieces, and then blocks of pairs, edges and
    variables as tasks. The results are those of one process. `bootstrap`, `compare_groups` and
    `experiments` send whole fits, through joblib's Dask back end. Every worker needs the same
    version of isingrs.

    Examples
    --------
    >>> import isingrs as ir
    >>> from distributed import Client
    >>> with ir.cluster.on_cluster(Client("tcp://scheduler:8786")):  # doctest: +SKIP
    ...     fit = ir.CMIT().fit(X)
    """
    slots = sum(client.nthreads().values())
    token = open_cluster.set(lambda: closing(_Session(client, slots)))
    try:
        with client.as_current(), joblib.parallel_config(backend="dask", client=client):
            yield
    finally:
        open_cluster.reset(token)


class _Table:
    """A worker's copy, which is put together from pieces that come in any order."""

    def __init__(self, shape: tuple[int, int], has_mask: bool) -> None:
        self.assembly, self.lock = _core.Assembly(*shape, has_mask), threading.Lock()
        self.rows: Any = None
        self._samples: PackedSamples | None = None

    def samples(self, runner: _core.Runner) -> PackedSamples:
        with self.lock:
            if self._samples is None:
                (weights, unit, effect), self.rows = self.rows, None
                native = self.assembly.finish(runner).with_weights(runner, weights, unit)
                self._samples = PackedSamples._wrap(
                    native.with_effect(effect), Variables(native.shape[1])
                )
            return self._samples


# By worker, of which a process may have several, and by name.
_tables: dict[tuple[str, str], _Table] = {}


class _Piece(distributed.WorkerPlugin):
    """Some columns of a table, for every worker, also those that join or restart later."""

    def __init__(self, table: str, native: _core.Samples, columns: range) -> None:
        self.table, self.first = table, columns.start
        self.layout = native.shape, native.has_missing
        masks = [False, True] if native.has_missing else [False]
        self.words = {mask: native.words(columns.start, columns.stop, mask) for mask in masks}
        self.rows = None if columns.start else (native.weights(), native.unit, native.effect())

    def setup(self, worker: distributed.Worker) -> None:
        if (key := (worker.id, self.table)) not in _tables:
            _tables[key] = _Table(*self.layout)
        while self.words:
            mask, words = self.words.popitem()
            _tables[key].assembly.put(self.first, words, mask)
        _tables[key].rows, self.rows = self.rows or _tables[key].rows, None

    def teardown(self, worker: distributed.Worker) -> None:
        _tables.pop((worker.id, self.table), None)


class _Session:
    """The cluster, as one series of native calls sees it."""

    def __init__(self, client: distributed.Client, slots: int) -> None:
        self.client = client
        self.slots = slots
        self.tables: dict[str, _core.Samples] = {}
        self.pieces: list[str] = []

    def close(self) -> None:
        for name in self.pieces:
            self.client.unregister_worker_plugin(name)

    def submit(self, samples: _core.Samples, task: bytes) -> Callable[[], bytes | None]:
        name = next((k for k, known in self.tables.items() if known.is_clone_of(samples)), None)
        if name is None:
            name = f"isingrs-table-{uuid.uuid4().hex}"
            self.tables[name] = samples
            self._send(name, samples)
        future = self.client.submit(_serve, name, task, key=f"isingrs-{uuid.uuid4().hex}")
        # `result(timeout=)` can fail when the answer and the timeout come together.
        done = threading.Event()
        future.add_done_callback(lambda _: done.set())
        return lambda: future.result() if done.wait(CLUSTER_POLL_SECONDS) else None

    def _send(self, name: str, samples: _core.Samples) -> None:
        rows, count = samples.shape
        step = max(1, 8 * BYTES_AT_ONCE // max(rows, 512))
        for first in range(0, count, step):
            piece, label = _Piece(name, samples, range(first, first + step)), f"{name}-{first}"
            self.client.register_plugin(piece, name=label)
            self.pieces.append(label)


def _serve(name: str, task: bytes) -> bytes:
    worker = distributed.get_worker()
    # A worker's tasks share one pool, as large as the worker.
    with running(worker.state.nthreads, progress=False) as runner:
        return _core.serve(runner, _tables[worker.id, name].samples(runner), task)
