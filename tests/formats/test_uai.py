import numpy as np
import pytest

import isingrs as ir
from inference.references import assert_matches, small_model
from isingrs.formats import FileFormatError, read_uai_evidence, write_uai_evidence
from oracles import all_states, log_weights

PAIR = "MARKOV\n2\n2 2\n1\n2 0 1\n\n4\n1 2 3 4\n"
MIXED = "MARKOV 3 2 2 2 5  2 2 0  1 1  0  2 0 2  2 1 2  4 1 2 3 4  2 5 6  1 7  4 2 3 5 7  4 9 8 1 2"


@pytest.fixture
def written(tmp_path):
    def write(text):
        (tmp_path / "file").write_bytes(text.encode())
        return tmp_path / "file"

    return write


@pytest.mark.parametrize(
    "text",
    [
        PAIR,
        "\ufeff" + PAIR.replace("\n", "\r\n"),
        PAIR.replace("\n", " # a comment\n").replace("MARKOV", "markov"),
        PAIR.replace(" ", "\t").replace("3", "30.0E-1").strip(),
    ],
)
def test_an_asymmetric_table_however_it_is_saved(written, text):
    result = ir.IsingModel.from_uai(written(text)).infer()
    np.testing.assert_allclose(result.edge_marginals, [[[0.1, 0.2], [0.3, 0.4]]])
    assert result.log_partition == pytest.approx(np.log(10))


def test_reversed_repeated_and_constant_factors_multiply(written):
    model = ir.IsingModel.from_uai(written(MIXED))
    tables = [[1, 2], [3, 4]], [5, 6], [[2, 3], [5, 7]], [[9, 8], [1, 2]]
    weights = 7 * np.einsum("ca,b,ac,bc->abc", *tables).ravel()
    np.testing.assert_allclose(log_weights(model, all_states(3)) + model.offset, np.log(weights))


def test_round_trips(written, tmp_path):
    for model in [ir.IsingModel.from_uai(written(MIXED)), *(small_model(s, 5) for s in range(15))]:
        model.to_uai(tmp_path / "model.uai")
        again = ir.IsingModel.from_uai(tmp_path / "model.uai")
        assert np.array_equal(again.edges, model.edges)
        assert_matches(again.infer(), model.infer())
    with pytest.raises(ValueError, match="above 700"):
        ir.IsingModel([], [], [800.0]).to_uai(tmp_path / "model.uai")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        ("MAR 1 2 0.5 0.5", "starts with 'MAR'"),
        ("MARKOV 2 2 3 0", "not binary: variable 1 has 3"),
        ("MARKOV 3 2 2 2 1 3 0 1 2 8 1 1 1 1 1 1 1 1", "not pairwise: factor 0 has 3"),
        ("MARKOV 1e15 2 2", "truncated"),
        (PAIR[:-3], "truncated"),
        (PAIR + "5", "after its last table"),
        (PAIR.replace("3", "0"), "positive"),
        (PAIR.replace("3", "0,3"), "0,3"),
        (PAIR.replace("0 1", "1 1"), "twice"),
        (PAIR.replace("0 1", "0 2"), "variable 2"),
        (PAIR.replace("\n4\n", "\n3\n"), "length"),
    ],
)
def test_bad_models_are_named(written, text, cause):
    with pytest.raises(FileFormatError, match=cause):
        ir.IsingModel.from_uai(written(text))


@pytest.mark.parametrize(
    ("reader", "text"), [(ir.IsingModel.from_uai, MIXED), (read_uai_evidence, "1 2 0 1 3 0")]
)
def test_mutated_files_are_read_or_refused(written, reader, text):
    rng, refused = np.random.default_rng(0), 0
    junk = ["", "0", "1", "2", "-1", "0.5", "1e308", "nan", "inf", "x", "9" * 30, "2 2", "\0", "²"]
    for _ in range(600):
        words = text.split()
        for position in rng.integers(len(words), size=rng.integers(1, 3)):
            words[position] = junk[rng.integers(len(junk))]
        try:
            reader(written(" ".join(words)))
        except FileFormatError:
            refused += 1
    assert 300 < refused < 600


def test_both_layouts_of_published_evidence(data_folder):
    plain, counted = (
        data_folder / "uai" / f"{n}.uai.evid" for n in ("Promedus_38", "relational_5")
    )
    assert read_uai_evidence(plain) == dict.fromkeys([85, 74, 43, 179, 254], 1)
    assert read_uai_evidence(counted) == {10: 1, 5010: 1}


@pytest.mark.parametrize(
    ("text", "sample", "evidence"),
    [
        ("0", None, {}),
        ("1\n0\n", None, {}),
        ("2 0 1 3 0", None, {0: 1, 3: -1}),
        ("2\n0 1\n3 0", None, {0: 1, 3: -1}),
        ("2\n0\n1 3 0", 1, {3: -1}),
    ],
)
def test_evidence_layouts(written, text, sample, evidence):
    assert read_uai_evidence(written(text), sample=sample) == evidence


@pytest.mark.parametrize(
    ("text", "cause"),
    [("2\n0\n1 3 0", "sample="), ("3 5 1", "truncated"), ("1 4 2", "binary"), ("2 4 0 4 1", "two")],
)
def test_bad_evidence_is_named(written, text, cause):
    with pytest.raises(FileFormatError, match=cause):
        read_uai_evidence(written(text))


def test_evidence_round_trips(tmp_path):
    path = tmp_path / "evidence"
    write_uai_evidence(path, {5: True, 0: -1, 2: None})
    assert read_uai_evidence(path) == {5: 1, 0: -1}
    write_uai_evidence(path, {"b": 0}, ir.IsingModel([], [], [0, 0], "ab"))
    assert read_uai_evidence(path) == {1: -1}
    with pytest.raises(ValueError, match="without the model"):
        write_uai_evidence(path, {"b": 0})


def test_comment_lines_and_a_zero_in_the_table_of_one_variable(tmp_path):
    text = "c a remark\nMARKOV\n2\n2 2\n c\n2\n1 0\n2 0 1\nc 1 2\n2\n{}\n4\n1e40 2e40 3 4\n"
    (path := tmp_path / "fixed.uai").write_text(text.format("0 5"))
    found = ir.IsingModel.from_uai(path).infer()
    assert found.marginals == pytest.approx([1, 4 / 7])
    assert found.log_partition == pytest.approx(np.log(35))
    path.write_text(text.format("0 0"))
    with pytest.raises(ir.FileFormatError, match="factor 0 has the entry 0"):
        ir.IsingModel.from_uai(path)
