import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import isingrs as ir
import workloads


@pytest.fixture
def samples():
    frame = pd.DataFrame({"größe": ["no", "yes", None] * 30, ("b", 2): [1, 2, 2] * 30})
    return ir.PackedSamples(frame, sample_weight=np.arange(90) % 4)


@pytest.fixture
def path(samples, tmp_path):
    samples.save(tmp_path / "table.bits")
    return tmp_path / "table.bits"


def assert_same(loaded, samples):
    assert (loaded.names, loaded.levels) == (samples.names, samples.levels)
    assert_array_equal(loaded.to_numpy(), samples.to_numpy())
    assert_array_equal(loaded.sample_weight, samples.sample_weight)


def resealed(content):
    return content[:-4] + zlib.crc32(content[:-4]).to_bytes(4, "little")


@pytest.mark.parametrize("mmap", [False, True])
def test_a_round_trip_is_exact(samples, path, mmap):
    assert_same(ir.PackedSamples.load(path, mmap=mmap), samples)


def test_version_1_keeps_opening(samples):
    assert_same(ir.PackedSamples.load(Path(__file__).with_name("version-1.bits")), samples)


def test_a_mapped_table_fits_alike_and_survives_being_saved_over(tmp_path, monkeypatch):
    monkeypatch.setattr("isingrs.formats.packed.BYTES_AT_ONCE", 1000)
    samples = workloads.mixed(50, 0).sample(2000, seed=0, packed=True)
    samples.save(tmp_path / "table")
    mapped = ir.PackedSamples.load(tmp_path / "table", mmap=True)
    ir.PackedSamples(np.eye(2)).save(tmp_path / "table")
    assert ir.CMIT().fit(mapped).model_ == ir.CMIT().fit(samples).model_


def test_every_truncation_and_every_changed_byte_is_detected(path):
    content = path.read_bytes()
    for position in range(len(content)):
        path.write_bytes(content[:position])
        with pytest.raises(ir.FileFormatError, match=r"table.bits: it is truncated"):
            ir.PackedSamples.load(path)
        path.write_bytes(
            content[:position] + bytes([content[position] ^ 4]) + content[position + 1 :]
        )
        with pytest.raises(ir.FileFormatError):
            ir.PackedSamples.load(path, mmap=True)


def test_damage_under_a_valid_checksum_loads_or_is_refused(path):
    content, rng, refused = path.read_bytes(), np.random.default_rng(0), 0
    for trial in range(600):
        damaged = bytearray(content)
        damaged[rng.integers(16, 520)] = rng.choice(list(b'019-[]{}",.e \x00\xff'))
        path.write_bytes(resealed(bytes(damaged)))
        try:
            loaded = ir.PackedSamples.load(path, mmap=trial % 2 == 0)
        except ir.FileFormatError:
            refused += 1
        else:
            assert loaded.counts([0, 1]).min() >= 0
    assert 300 < refused < 600


def test_newer_and_foreign_files_are_named_as_such(path):
    content = path.read_bytes()
    path.write_bytes(resealed(content[:16] + b"\x03" + content[17:]))
    with pytest.raises(ir.FileFormatError, match="version 3, which is newer"):
        ir.PackedSamples.load(path)
    path.write_text("a,b\n0,1\n")
    with pytest.raises(ir.FileFormatError, match="not a file of packed samples"):
        ir.PackedSamples.load(path)
