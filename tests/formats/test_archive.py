import datetime
import decimal
import fractions
import json
import pickle
import uuid
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import isingrs as ir
from isingrs.formats import FileFormatError
from isingrs.variables import Variables

VERSION_1 = Path(__file__).with_name("version-1.ising")
NAMES = (
    "naïve </b>\n\udc80",
    7,
    2.5,
    None,
    True,
    (0, ("a", 1.0)),
    b"\xff",
    frozenset({1, (2, 3)}),
    1j,
    decimal.Decimal("0.10"),
    fractions.Fraction(1, 3),
    uuid.UUID(int=5),
    datetime.datetime(2020, 1, 2, 3, tzinfo=datetime.UTC),
    datetime.date(2020, 1, 2),
    datetime.time(3, 4),
    datetime.timedelta(1, 2, 3),
)
LEVELS = ((0, 1), (False, True), ("no", "Yes"), (0.5, np.inf), (None, 1), *[(-1, 1)] * 11)


def assert_is_the_stored_model(model):
    assert repr(model._variables) == repr(Variables(16, NAMES, LEVELS, 0.25))
    assert model.edges.tolist() == [[3, 15], [0, 1]]
    assert model.couplings.tolist() == [1 / 3, -1e-300]
    assert model.fields.tolist() == [k / 7 for k in range(16)]
    assert model.offset == -2.5


def test_format_version_1_still_opens():
    assert_is_the_stored_model(ir.IsingModel.load(VERSION_1))


def test_round_trips_are_exact(tmp_path):
    model = ir.IsingModel.load(VERSION_1)
    model.save(tmp_path / "model")
    assert_is_the_stored_model(ir.IsingModel.load(str(tmp_path / "model")))
    assert_is_the_stored_model(pickle.loads(pickle.dumps(model)))
    assert np.array_equal(np.load(tmp_path / "model")["fields"], model.fields)


@pytest.mark.parametrize(
    "names", [None, [(np.int64(1), np.str_("a")), (2, "b")], pd.date_range("2020", periods=2)]
)
def test_names_from_numpy_and_pandas(tmp_path, names):
    model = ir.IsingModel([], [], [0.1, 0.2], names)
    model.save(tmp_path / "model")
    assert ir.IsingModel.load(tmp_path / "model") == model


def test_a_fitted_model_reads_data_as_before(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).random((50, 3)), columns=list("abc"))
    model = ir.ChowLiu(binarize=0.4, threshold=0).fit(table).model_
    model.save(tmp_path / "model")
    loaded = ir.IsingModel.load(tmp_path / "model")
    assert np.array_equal(loaded.log_likelihood(table), model.log_likelihood(table))


def test_a_name_that_cannot_be_saved_leaves_the_old_file(tmp_path):
    path = tmp_path / "model"
    path.write_text("old")
    with pytest.raises(TypeError, match="cannot be saved"):
        ir.IsingModel([], [], [0.0], [object()]).save(path)
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_saving_keeps_links_and_permissions(tmp_path):
    (tmp_path / "model").touch(0o600)
    (tmp_path / "link").symlink_to("model")
    ir.IsingModel([], [], [0.5]).save(tmp_path / "link")
    assert ir.IsingModel.load(tmp_path / "model").fields == [0.5]
    assert (tmp_path / "model").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"version": 3, "names": 5}, "version 3, which is newer"),
        ({"format": "other"}, "not an isingrs model"),
        ({"version": "one"}, "corrupt"),
        ({"names": ["a"]}, "1 names for 16"),
        ({"names": [{"tag": k} for k in range(16)]}, "corrupt"),
        ({"levels": [[0, [1]]] * 16}, "levels"),
        ({"levels": [["yes", "Yes"]] * 16}, "two levels of variable .* are equal"),
        ({"offset": None}, "offset"),
    ],
)
def test_a_bad_header_is_named(tmp_path, change, cause):
    with zipfile.ZipFile(VERSION_1) as old, zipfile.ZipFile(tmp_path / "model", "w") as new:
        new.writestr("model.json", json.dumps(json.loads(old.read("model.json")) | change))
        for name in old.namelist()[1:]:
            new.writestr(name, old.read(name))
    with pytest.raises(FileFormatError, match=cause):
        ir.IsingModel.load(tmp_path / "model")


def test_truncated_and_foreign_files_are_named(tmp_path):
    content = VERSION_1.read_bytes()
    cases = [(content[:end], "truncated") for end in range(2, len(content), 7)]
    for damaged, cause in [*cases, (b"", "empty"), (pickle.dumps(1), "not an isingrs model")]:
        (tmp_path / "model").write_bytes(damaged)
        with pytest.raises(FileFormatError, match=f"model: it is {cause}"):
            ir.IsingModel.load(tmp_path / "model")


def test_damaged_bytes_never_give_another_model(tmp_path):
    content, rng, refused = np.fromfile(VERSION_1, np.uint8), np.random.default_rng(0), 0
    for _ in range(1500):
        damaged = content.copy()
        damaged[rng.integers(len(content), size=rng.integers(1, 3))] = rng.integers(256)
        damaged.tofile(tmp_path / "model")
        try:
            assert_is_the_stored_model(ir.IsingModel.load(tmp_path / "model"))
        except FileFormatError:
            refused += 1
    assert refused > 1000
