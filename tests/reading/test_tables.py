import io
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

import isingrs as ir

BITS = np.random.default_rng(0).integers(0, 2, (1100, 70))
SPINS = 2 * BITS - 1
GAPS = np.random.default_rng(1).random(BITS.shape) < 0.1
WORDS = np.array(["no", "yes"])[BITS]


def unaligned(array):
    raw = np.frombuffer(b"x" + array.tobytes(), array.dtype, offset=1)
    return raw.reshape(array.shape)


def with_gaps(array, gap):
    cells = array.astype(object)
    cells[GAPS] = gap
    return cells


COMPLETE = {
    **{t: lambda t=t: BITS.astype(t) for t in ["?", "i1", "u1", "i2", "u2", "i4", "u4", "u8"]},
    **{t: lambda t=t: SPINS.astype(t) for t in ["f2", "f4", "f8", "g", ">i4", ">f8", "O"]},
    "one and two": lambda: BITS + 1,
    "0 and 255": lambda: (255 * BITS).astype(np.uint8),
    "large integers": lambda: BITS + 2**62,
    "negative zero": lambda: np.where(GAPS & (BITS == 0), -0.0, BITS),
    "fortran": lambda: np.asfortranarray(BITS),
    "strided": lambda: np.repeat(np.repeat(BITS, 2, 0), 3, 1)[::2, ::3],
    "reversed": lambda: BITS[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": lambda: unaligned(BITS),
    "matrix": lambda: sp.csr_matrix(BITS).todense(),
    "lists": lambda: BITS.tolist(),
    "text": lambda: WORDS,
    "bytes": lambda: WORDS.astype("S"),
    "untidy text": lambda: np.where(GAPS, np.array([" NO", "Yes "])[BITS], WORDS),
    "numbers as text": lambda: np.where(GAPS, np.array(["2.0", " 10"])[BITS], 2 + 8 * BITS),
    "true and false": lambda: np.array(["FALSE", "True"])[BITS],
    "meaning before alphabet": lambda: np.array(["low", "high"])[BITS],
    **{
        kind: lambda k=kind: sp.csr_array(BITS).asformat(k) for kind in ["csr", "csc", "coo", "lil"]
    },
    "pandas": lambda: pd.DataFrame(BITS),
    "pandas mixed": lambda: pd.DataFrame(BITS).astype({0: bool, 3: float, 4: str, 9: "category"}),
    "pandas sparse": lambda: pd.DataFrame(BITS).astype(pd.SparseDtype(int, 0)),
    "pandas ordered": lambda: pd.DataFrame(np.array(["young", "old"])[BITS]).astype(
        pd.CategoricalDtype(["young", "old"], ordered=True)
    ),
    "polars": lambda: pl.DataFrame(BITS),
    "polars lazy": lambda: pl.LazyFrame(BITS),
    "polars enum": lambda: pl.DataFrame(WORDS).cast(pl.Enum(["yes", "no"])),
    "polars categorical": lambda: pl.DataFrame(WORDS).cast(pl.Categorical),
}

INCOMPLETE = {
    "nan": lambda: np.where(GAPS, np.nan, BITS),
    "nan, fortran": lambda: np.asfortranarray(np.where(GAPS, np.nan, BITS)),
    "masked": lambda: np.ma.array(np.where(GAPS, 99, BITS), mask=GAPS),
    "masked text": lambda: np.ma.array(np.where(GAPS, "?", WORDS), mask=GAPS),
    "none": lambda: with_gaps(BITS, None).tolist(),
    "pandas NA": lambda: with_gaps(BITS, pd.NA),
    "nan in text": lambda: with_gaps(WORDS, np.nan).tolist(),
    "empty text": lambda: np.where(GAPS, " ", WORDS),
    "NA text": lambda: np.where(GAPS, "NA", WORDS),
    "sparse": lambda: sp.csr_array(np.where(GAPS, np.nan, BITS)),
    **{
        f"pandas {kind}": lambda kind=kind: pd.DataFrame(with_gaps(BITS, None)).astype(kind)
        for kind in ["Int8", "boolean", "Float64", "category", "int8[pyarrow]", "object"]
    },
    "pandas string": lambda: pd.DataFrame(with_gaps(WORDS, None)).astype("string"),
    "csv": lambda: pd.read_csv(
        io.StringIO(pd.DataFrame(with_gaps(BITS > 0, None)).to_csv(index=False))
    ),
    **{
        f"polars {kind}": lambda kind=kind: pl.DataFrame(
            with_gaps(BITS, None).tolist(), orient="row"
        ).cast(kind)
        for kind in [pl.Int8, pl.Boolean, pl.String]
    },
}


@pytest.mark.parametrize("form", COMPLETE)
def test_every_form_reads_the_same(form, backend):
    assert_array_equal(ir.PackedSamples(COMPLETE[form]()).to_numpy(), SPINS)


@pytest.mark.parametrize("form", INCOMPLETE)
def test_every_kind_of_gap_reads_the_same(form):
    assert_array_equal(ir.PackedSamples(INCOMPLETE[form]()).to_numpy(), np.where(GAPS, 0, SPINS))


def test_a_memory_map_is_read_without_a_copy(tmp_path):
    np.save(tmp_path / "table.npy", np.tile(BITS.astype(np.int8), (40, 3)))
    table = np.load(tmp_path / "table.npy", mmap_mode="r")
    tracemalloc.start()
    samples = ir.PackedSamples(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < table.nbytes / 20
    assert_array_equal(samples.to_numpy(), 2 * table - 1)


@pytest.mark.parametrize(
    ("rows", "first_spins", "levels"),
    [
        ([[0, 1, 0], [0, 1, 1]], [-1, 1, -1], (0, 1)),
        ([[1, 2, 1], [1, 2, 2]], [-1, 1, -1], (1, 2)),
        ([[-1, 1, -1], [-1, 1, 1]], [-1, 1, -1], (-1, 1)),
        ([["a", "B", "a"], ["a", "b", "B"]], [-1, 1, -1], ("a", "B")),
        ([[1, 2, 1]], [-1, 1, -1], (1, 2)),
        ([[0, 0, 0]], [-1, -1, -1], (0, None)),
        ([["yes", "yes"]], [1, 1], (None, "yes")),
    ],
)
def test_constant_columns_follow_the_tables_coding(rows, first_spins, levels):
    samples = ir.PackedSamples(rows)
    assert samples.to_numpy()[0].tolist() == first_spins
    assert set(samples.levels) == {levels}


def test_binarize_cuts_above_the_threshold():
    samples = ir.PackedSamples([[0.5, 7, 0], [0.6, np.nan, 0], [-3, 9, 0]], binarize=0.5)
    assert samples.to_numpy().tolist() == [[-1, 1, -1], [1, 0, -1], [-1, 1, -1]]


def test_a_third_value_is_found_wherever_it_is():
    for order, row in [("C", 0), ("C", 1099), ("F", 777)]:
        table = np.array(SPINS, order=order)
        table[row, 41] = 0
        with pytest.raises(ValueError, match=r"column 41 has 3 distinct values \(-1, 0, 1\)"):
            ir.PackedSamples(table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.DataFrame({"a": [0, 1, 1], "id": [7, 8, 9]}), r"'id'.*7, 8, 9.*an ID: drop it"),
        (pd.DataFrame({"a": ["yes", "no", "maybe"]}), r"'a'.*'maybe'"),
        (pd.DataFrame([[0, 1], [1, 0]], columns=["a", "a"]), r"unique.*\n?.*'a'"),
        (pd.Series([0, 1]), "two-dimensional"),
        ([0, 1, 1], "two-dimensional"),
        ("table.csv", "not a str"),
        (np.zeros((2, 2, 2)), "two-dimensional"),
        (np.zeros((0, 3)), "empty"),
        (pd.DataFrame(), "empty"),
        ([[0, 1], [1]], "inhomogeneous"),
        ([[0, 1], [1, np.inf]], "column 1 has an infinite value"),
        ([[0, 1], [1, 0], [0, -np.inf]], "column 1 has an infinite value"),
        (np.eye(2, dtype=complex), "Complex"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(table, message):
    with pytest.raises(ValueError, match=message):
        ir.PackedSamples(table)


def test_dates_are_refused_by_name():
    frame = pd.DataFrame({"a": [0, 1], "day": pd.to_datetime(["2020-01-01", "2020-01-02"])})
    with pytest.raises(TypeError, match="column 'day'"):
        ir.PackedSamples(frame)


@pytest.mark.parametrize(
    "weights", [[2, 0.5], [1, -1], [1, np.nan], [1], [[1, 1]], [0, 0], ["1", "x"], [2**63, 1], 2]
)
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="weight"):
        ir.PackedSamples(np.eye(2), sample_weight=weights)
