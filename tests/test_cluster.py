import os
import signal

import numpy as np
import pytest
from distributed import Client, LocalCluster
from sklearn.base import clone

import isingrs as ir
import workloads
from isingrs import cluster
from isingrs.cluster import on_cluster


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as workers, Client(workers) as client:
        yield client


@pytest.fixture(scope="module")
def samples():
    return workloads.mixed(1700, 0).sample(2000, seed=0, packed=True)


@pytest.fixture
def submitted(monkeypatch):
    """The first bytes of each task, which name its kind."""
    tasks, submit = [], cluster._Session.submit

    def record(session, samples, task):
        tasks.append(task[1 : 1 + task[0]].decode())
        return submit(session, samples, task)

    monkeypatch.setattr(cluster._Session, "submit", record)
    return tasks


@pytest.mark.parametrize(
    ("estimator", "kinds"),
    [
        (ir.CMIT(), {"scan band", "test edges"}),
        (ir.SparseIsing(), {"scan band", "test variables", "check residuals"}),
        (ir.CorrelationThreshold(), {"scan band"}),
        (ir.ChowLiu(threshold=0), {"scan band"}),
        (ir.ExtendedChowLiu(6), {"scan band"}),
    ],
    ids=repr,
)
def test_a_cluster_gives_the_same_model(client, samples, submitted, estimator, kinds):
    expected = clone(estimator).fit(samples).model_
    with on_cluster(client):
        assert estimator.fit(samples).model_ == expected
    assert set(submitted) == kinds


def test_gaps_and_weights_travel_with_the_table(client, submitted):
    rng = np.random.default_rng(0)
    spins = workloads.mixed(200, 1).sample(1500, seed=1)
    table, weights = (
        np.ma.array(spins, mask=rng.random(spins.shape) < 0.1),
        rng.integers(0, 5, 1500),
    )
    expected = ir.CMIT().fit(table, sample_weight=weights).model_
    with on_cluster(client):
        assert ir.CMIT().fit(table, sample_weight=weights).model_ == expected
    assert submitted


@pytest.mark.parametrize("estimator", [ir.SparseIsing(), ir.CMIT()], ids=repr)
def test_survey_weights_and_groups_travel_too(client, submitted, estimator):
    rng = np.random.default_rng(0)
    spins = workloads.mixed(600, 1).sample(1000, seed=1).repeat(2, axis=0)
    design = {"survey_weight": rng.uniform(1, 3, 2000), "groups": np.arange(2000) // 2}
    expected = clone(estimator).fit(spins, **design).model_
    with on_cluster(client):
        assert estimator.fit(spins, **design).model_ == expected
    assert submitted


def test_a_fit_sends_its_table_once_and_then_frees_it(client, samples, monkeypatch):
    sent, register = [], client.register_plugin
    monkeypatch.setattr(client, "register_plugin", lambda p, name: sent.append(register(p, name)))
    with on_cluster(client):
        ir.CMIT().fit(samples)
    assert len(sent) == 1
    plugins = client.run(lambda dask_worker: list(dask_worker.plugins))
    assert "isingrs" not in str(plugins)


def test_a_workers_error_reaches_the_caller(client, samples, monkeypatch):
    submit = cluster._Session.submit
    monkeypatch.setattr(
        cluster._Session, "submit", lambda s, table, task: submit(s, table, task[:5])
    )
    with on_cluster(client), pytest.raises(ValueError, match="garbled"):
        ir.CMIT().fit(samples)


def test_killing_a_worker_part_way_changes_nothing(client, samples, monkeypatch):
    expected, victim = ir.CMIT().fit(samples).model_, min(client.run(os.getpid).values())
    submit, count = cluster._Session.submit, iter(range(10**6))

    def submit_then_kill(*arguments):
        poll = submit(*arguments)
        if next(count) == 5:
            os.kill(victim, signal.SIGKILL)
        return poll

    monkeypatch.setattr(cluster._Session, "submit", submit_then_kill)
    with on_cluster(client):
        assert ir.CMIT().fit(samples).model_ == expected
    client.wait_for_workers(2)
    assert victim not in client.run(os.getpid).values()


def test_a_worker_in_this_process_does_not_wait_for_the_callers_only_thread(samples):
    options = {"n_workers": 1, "threads_per_worker": 1, "dashboard_address": None}
    with Client(processes=False, **options) as client, on_cluster(client):
        spread = ir.ChowLiu(n_jobs=1).fit(samples)
    assert spread.model_ == ir.ChowLiu().fit(samples).model_


def test_a_large_table_travels_in_pieces(client, monkeypatch):
    monkeypatch.setattr(cluster, "BYTES_AT_ONCE", 8192)
    spins = workloads.mixed(200, 1).sample(1500, seed=1)
    table = np.ma.array(spins, mask=np.random.default_rng(0).random(spins.shape) < 0.1)
    design, pieces, register = {"survey_weight": np.arange(1500)}, [], client.register_plugin
    monkeypatch.setattr(client, "register_plugin", lambda p, name: pieces.append(register(p, name)))
    expected = ir.ChowLiu().fit(table, **design).edges_
    with on_cluster(client):
        np.testing.assert_array_equal(ir.ChowLiu().fit(table, **design).edges_, expected)
    assert len(pieces) >= 5
    assert not any(client.run(lambda: len(cluster._tables)).values())
