"""A questionnaire with gaps: the network, its uncertainty, and a comparison of two groups.

Writes network.png and questionnaire.png. The answers are generated.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import isingrs as ir

SCALES = {
    "mood": ["sadness", "guilt", "hopelessness", "apathy", "withdrawal"],
    "anxiety": ["worry", "panic", "tension", "irritability", "avoidance"],
    "body": ["insomnia", "oversleeping", "fatigue", "poor appetite", "overeating"],
}
SCALE_OF = {item: scale for scale, items in SCALES.items() for item in items}
COUPLINGS = {
    ("sadness", "guilt"): 0.35,
    ("sadness", "hopelessness"): 0.6,
    ("guilt", "hopelessness"): 0.25,
    ("sadness", "apathy"): 0.45,
    ("apathy", "withdrawal"): 0.4,
    ("sadness", "worry"): 0.25,
    ("worry", "panic"): 0.35,
    ("worry", "tension"): 0.55,
    ("panic", "avoidance"): 0.5,
    ("tension", "irritability"): 0.35,
    ("tension", "insomnia"): 0.25,
    ("worry", "insomnia"): 0.3,
    ("insomnia", "oversleeping"): -0.45,
    ("insomnia", "fatigue"): 0.4,
    ("oversleeping", "fatigue"): 0.3,
    ("fatigue", "apathy"): 0.3,
    ("fatigue", "poor appetite"): 0.25,
    ("poor appetite", "overeating"): -0.55,
    ("oversleeping", "overeating"): 0.3,
}


def survey(couplings: dict[tuple[str, str], float], people: int, seed: int) -> pd.DataFrame:
    """Answers as they would be typed, with 3% left blank."""
    fields = np.full(len(SCALE_OF), -0.1)
    truth = ir.IsingModel(list(couplings), list(couplings.values()), fields, names=SCALE_OF)
    rng = np.random.default_rng(seed)
    answers = np.where(truth.sample(people, seed=rng) > 0, "yes", "no")
    return pd.DataFrame(answers, columns=list(SCALE_OF)).mask(rng.random(answers.shape) < 0.03)


def main() -> None:
    patients = survey(COUPLINGS, 1500, seed=0)
    treated = survey(COUPLINGS | {("worry", "tension"): 0.1}, 1500, seed=1)

    fit = ir.SparseIsing().fit(patients)
    print(fit.model_.node_table(patients).round(2).to_string())
    uncertainty = ir.bootstrap(fit, patients, n_resamples=200, seed=0)
    print(uncertainty)
    stability = ir.case_dropping(fit, patients, n_resamples=200, seed=0)
    print(stability)
    comparison = ir.compare_groups(fit, patients, treated, n_permutations=199, seed=0)
    print(
        comparison, comparison.edge_table().nsmallest(3, "p_value").round(3).to_string(), sep="\n"
    )

    figure, (left, right) = plt.subplots(
        1, 2, figsize=(10.5, 4.6), width_ratios=(2, 1), layout="constrained"
    )
    ir.plot.network(fit, left, groups=SCALE_OF)
    ir.plot.intervals(uncertainty, right)
    right.spines[["top", "right"]].set_visible(False)
    figure.savefig("network.png", dpi=150)

    figure, panels = plt.subplots(1, 3, figsize=(15, 4.5), layout="constrained")
    shared = ir.plot.layout(*comparison.models)
    for model, ax, title in zip(comparison.models, panels, ("patients", "treated"), strict=False):
        ir.plot.network(model, ax, layout=shared, maximum=0.6).set_title(title)
    ir.plot.stability(stability, panels[2])
    figure.savefig("questionnaire.png")
    plt.close("all")


if __name__ == "__main__":
    main()
