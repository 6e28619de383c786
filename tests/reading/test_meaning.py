"""Which value is +1, which are no answer, and what is said of a table that cannot be read."""

import io
import pickle

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from numpy.testing import assert_array_equal

import isingrs as ir

pytestmark = pytest.mark.filterwarnings("error::isingrs.GuessedLevelsWarning")

BITS = (ir.IsingModel([(0, 1), (1, 2)], 0.6, [0, 0, 0]).sample(400, seed=0) > 0).astype(int)
NAMED = pd.DataFrame(BITS, columns=list("abc"))
ANSWERS = np.random.default_rng(0).integers(4, size=(400, 3))

PAIRS = """never/ever; Unchecked/Checked; Not detected/Detected; non-smoker/smoker
negativ/positiv; falso/verdadero; live/dead; WT/KO
unvaccinated/vaccinated; no pain/Any pain; Never/Sometimes; none/mild; without/with
asymptomatic/symptomatic; painless/painful; not_selected/selected; No/Yes, but not often
incomplete/complete; disease-free/relapse; absent/Present; control/case; ctrl/patient
placebo/treatment; healthy/diseased; alive/dead; normal/abnormal; benign/malignant; WT/MUT
wild-type/mutant; ref/alt; susceptible/resistant; HER2 negative/HER2 positive; ER-/ER+; neg/POS
2. No/1. Yes; (2) no/(1) yes; 0 = never/1 = often; 1. rarely/2. daily; 9-17/18-39; <65/>=65
F/T; N/Y; 0/checked; Nein/Ja; Non/Oui; No/Sí; Não/Sim; Nee/Ja; Nej/Ja; Нет/Да; Nie/Tak
否/是; いいえ/はい; 아니요/예; Hayır/Evet; لا/نعم"""


def spins(table, **settings):
    return ir.PackedSamples(table, **settings).to_numpy().tolist()


@pytest.mark.parametrize("pair", PAIRS.replace("\n", "; ").split("; "))
def test_words_are_ordered_by_meaning(pair):
    low, high = pair.split("/")
    assert spins([[high], [low]]) == [[1], [-1]] == spins(iter([[[high]], [[low]]]))


def test_the_spellings_of_an_answer_are_one_level():
    cells = ["Yes", "y", "YES.", 1, "TRUE", "oui", "N", "no ", 0.0, False, "?", ".", "n/a"]
    assert spins(np.array(cells, object)[:, None]) == [[1]] * 6 + [[-1]] * 4 + [[0]] * 3
    assert spins([["Male"], ["m"], ["F"]], levels=("female", "male")) == [[1], [1], [-1]]


@pytest.mark.parametrize(
    "pair", [("female", "male"), ("east", "west"), ("X", "Y"), ("N", "S"), ("high", "very high")]
)
def test_a_guess_is_said_once_and_true_is_no_evidence_for_it(pair, tmp_path):
    table = NAMED.assign(a=np.array(pair)[BITS[:, 0]], c=np.array(pair)[BITS[:, 2]])
    with pytest.warns(ir.GuessedLevelsWarning, match="'a'.*'c'.*levels=") as caught:
        fit = ir.ChowLiu().fit(table)
    assert [own.filename for own in caught] == [__file__]
    fit.score(table)
    fit.model_.save(tmp_path / "model")
    for model in (fit.model_, ir.IsingModel.load(tmp_path / "model")):
        with pytest.raises(ValueError, match="could mean either"):
            model.infer({"a": True})
        assert model.infer({"a": pair[0], "b": True}).marginals[0] in (0, 1)
    stated = ir.ChowLiu(levels={"a": pair, "c": pair[::-1]}).fit(table).model_
    assert_array_equal(np.sign(stated.couplings), [1, -1])
    assert stated.infer({"a": True}).marginals[0] == 1


def test_a_declared_order_is_no_guess():
    assert spins(pd.DataFrame({"a": pd.Categorical(["east", "west"], ["west", "east"], True)})) == [
        [1],
        [-1],
    ]


def test_levels_can_reverse_numbers_and_complete_a_constant():
    samples = ir.PackedSamples([[1, 2], [2, 2]], levels=(2, 1))
    assert samples.to_numpy().tolist() == [[1, -1], [-1, -1]] and samples.levels == ((2, 1),) * 2


@pytest.mark.parametrize(
    "convert",
    [
        np.asarray,
        np.float32,
        sp.csr_array,
        lambda X: X.astype(str),
        pd.DataFrame,
        lambda X: iter(np.array_split(X, 7)),
    ],
)
def test_codes_are_taken_out_before_each_columns_threshold(convert):
    table = ANSWERS.copy()
    table[::9, 0], table[::11, 1], table[:, 2] = 9, 7, BITS[:, 2]
    settings = {"missing_values": {0: [9], 1: 7}, "binarize": {0: 0, 1: 2}}
    expected = np.where(table > 3, 0, np.where(table > [0, 2, 0], 1, -1))
    assert_array_equal(spins(convert(table), **settings), expected)
    without_zeros = np.where(ANSWERS == 0, 0, np.where(ANSWERS > 1, 1, -1))
    assert_array_equal(spins(convert(ANSWERS), missing_values=[0], binarize=1), without_zeros)


def test_models_and_files_remember_how_to_read(tmp_path):
    table = NAMED.assign(a=np.where(np.arange(400) % 7, ANSWERS[:, 0], 9))
    settings = {"missing_values": [9, "refused"], "binarize": {"a": 1}}
    fit, samples = ir.ChowLiu(**settings).fit(table), ir.PackedSamples(table, **settings)
    fit.model_.save(tmp_path / "model")
    samples.save(tmp_path / "table")
    assert ir.ChowLiu().fit(ir.PackedSamples.load(tmp_path / "table")).model_ == fit.model_
    later = pd.DataFrame({"c": [1, "refused"], "b": [0, 1], "a": [9, 3]})
    expected = fit.model_.log_likelihood([[None, -1, 1], [1, 1, None]])
    for model in (ir.IsingModel.load(tmp_path / "model"), pickle.loads(pickle.dumps(fit.model_))):
        assert model == fit.model_
        assert_array_equal(model.log_likelihood(later), expected)


@pytest.mark.parametrize("values", [(0, -9), (0, 99), (1, 9), (0, -1), ("no", "don't know")])
def test_one_answer_and_a_code_are_not_two_answers(values):
    table = NAMED.assign(rare=np.resize(values, 400))
    with pytest.raises(ValueError, match=r"'rare'.*missing_values=.*levels="):
        ir.PackedSamples(table)
    assert spins(table, missing_values=[values[1]])[1][3] == 0
    assert spins(table, levels={"rare": values})[1][3] == 1


@pytest.mark.parametrize("codes", [[7], [7, 9], [99], [-9]])
@pytest.mark.parametrize("rows", [20, 400])
def test_binarize_does_not_take_stray_codes_for_answers(codes, rows):
    table = ANSWERS[:rows].astype(float)
    table[: len(codes), 1], table[5] = codes, np.nan
    for form in (table, iter(np.array_split(table, 4))):
        with pytest.raises(ValueError, match=rf"column 1.*missing_values=\{codes}"):
            ir.PackedSamples(form, binarize=0)
    with pytest.raises(ValueError, match=r"missing_values=\[88, "):
        ir.PackedSamples(table, binarize=0, missing_values=[88])
    assert spins(table, binarize=0, missing_values=[])[0][1] == np.sign(codes[0])


def test_counts_and_long_scales_have_no_stray_codes():
    rng = np.random.default_rng(0)
    ir.PackedSamples(rng.poisson(rng.lognormal(-1, 1, 500), (300, 500)), binarize=0)
    ir.PackedSamples(rng.poisson(1, (1000, 3000)), binarize=0)
    ir.PackedSamples(rng.integers(1, 10, (300, 20)), binarize=5)
    ir.PackedSamples(rng.integers(100, size=(300, 20)), binarize=50)


def test_the_health_surveys_refusals_are_found(data_folder):
    table = pd.read_csv(data_folder / "phq9.csv.gz").iloc[:, :9]
    with pytest.raises(ValueError, match=r"missing_values=\[7, 9\]"):
        ir.PackedSamples(table, binarize=0)
    found = ir.PackedSamples(table, binarize=0, missing_values=[7, 9]).to_numpy()
    assert found.all(axis=1).sum() == 5068


def reread(text, **options):
    return pd.read_csv(io.StringIO(text), **options)


@pytest.mark.parametrize(
    ("table", "advice"),
    [
        (NAMED.assign(a=np.resize([0, 1, 99], 400)), r"If 99 means no answer, pass missing_values"),
        (NAMED.assign(a=np.resize([-1, 1, 0], 400)), r"missing_values=\[0\]"),
        (NAMED.assign(a=np.resize(["yes", "no", "Don't know"], 400)), "missing_values=.*know"),
        (NAMED.assign(a=ANSWERS[:, 0]), r"two\. It looks like an ordinal scale.*binarize=\{'a'"),
        (NAMED.assign(a=np.resize([1, 2, 3, 4, 9], 400)), r"missing_values=\[9\].*ordinal scale"),
        (NAMED.assign(a=np.linspace(0, 1, 400)), "a measurement"),
        (NAMED.assign(a=np.resize(["red", "green", "blue"], 400)), "get_dummies"),
        (NAMED.assign(a=np.arange(400)), "an ID: drop it"),
        (reread(NAMED.to_csv()), "an ID: drop it, make it the index"),
        (reread(NAMED.to_csv(sep=";", index=False)), 'sep=";"'),
        (reread(NAMED[:1].to_csv(sep="\t", index=False)), r'sep="\\t"'),
        (reread(NAMED.to_csv(sep=" ", index=False)), "separator"),
        (reread("Survey of 2020,,\n" + NAMED.to_csv(index=False)), "title row"),
        (reread("Survey of 2020\n" + NAMED.to_csv(index=False)), "title row"),
        (reread(NAMED.to_csv(index=False), header=None), "header seems to be among the rows"),
        (reread(NAMED.T.to_csv()), "transposed"),
    ],
)
def test_the_advice_fits_the_values(table, advice):
    with pytest.raises(ValueError, match=advice):
        ir.PackedSamples(table)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"levels": ("no", "N")}, "two different answers"),
        ({"levels": "ab"}, "two different answers"),
        ({"levels": (1, 2)}, r"column 'a' has 0, but its levels are \(1, 2\)"),
        ({"levels": (0, 1), "binarize": {"b": 0}}, "column 'b' has both"),
        ({"missing_values": {"d": [9]}}, "no variable 'd'"),
        ({"binarize": {"a": "high"}}, "binarize must be a finite number"),
    ],
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        ir.PackedSamples(NAMED, **settings)


@pytest.mark.parametrize("kind", ["int8", "int64", "float32", "object"])
def test_a_query_is_read_alike_in_every_number_type(kind):
    model = ir.ChowLiu(binarize=2.5).fit(1 + 3 * BITS).model_
    plain = ir.IsingModel(model.edges, model.couplings, model.fields)
    for rows, meant in [
        ([[1, 1, 1]], [[-1] * 3]),
        ([[1, -1, 1]], [[1, -1, 1]]),
        ([[4, 1, 3]], [[1, -1, 1]]),
    ]:
        for form in (np.array(rows, kind), pd.DataFrame(rows).astype(kind), rows):
            assert model.log_likelihood(form) == plain.log_likelihood(meant)
    tenths = ir.ChowLiu().fit(0.1 + 0.1 * BITS)
    assert tenths.score((0.1 + 0.1 * BITS).astype("float32")) == tenths.score(0.1 + 0.1 * BITS)


def test_tables_and_cards_show_which_value_is_plus_one():
    table = NAMED.assign(a=np.array(["never", "<ever>"])[BITS[:, 0]], b=3 * NAMED.b)
    fit = ir.ChowLiu(binarize={"b": 1}).fit(table)
    assert fit.model_.node_table()["variable_level"].tolist() == ["<ever>", "> 1", "1"]
    assert fit.edge_table().loc[0, ["source_level", "target_level"]].tolist() == ["<ever>", "> 1"]
    assert "a (+1: &lt;ever&gt;)" in fit.model_._repr_html_()
    assert "source_level" not in ir.ChowLiu().fit(NAMED).edge_table()
