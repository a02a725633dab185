"""How often the 95 % interval holds the final model's true balanced accuracy, by simulation.

    python studies/interval_coverage.py

The truth is measured on 2,000 fresh samples. The candidates differ in how much evidence they
credit to a held-out sample: 2 would count both repeats as independent.
"""

import argparse

import numpy as np
from common import show

import genehive
from genehive.contracts import Training
from genehive.outcomes.interval import EVIDENCE_PER_SAMPLE, effective_samples, wilson_interval
from genehive.outcomes.metrics import balanced_accuracy
from genehive.pipeline.fitting import fit
from genehive.validation.estimate import held_out_accuracy
from genehive.validation.outer import run_fold
from genehive.validation.plan import Plan

GENES, INFORMATIVE = 200, 10
EVIDENCE = (2.0, 1.0, 0.7, 0.6, 0.55, 0.5)
METHODS = {
    "f-test": {"max_genes": 10},
    "hive": {"max_genes": 10},
    "mabc": {"max_evaluations": 1000},
}
# Method, patients in each class, samples from each patient, shift of the informative genes.
SCENARIOS = (
    ("f-test", (15, 15), 1, 0.0),
    ("f-test", (15, 15), 1, 1.0),
    ("f-test", (30, 30), 1, 0.7),
    ("f-test", (60, 60), 1, 0.5),
    ("f-test", (50, 10), 1, 1.0),
    ("f-test", (15, 15, 15, 15), 1, 1.5),
    ("f-test", (15, 15), 3, 1.0),
    ("hive", (30, 30), 1, 0.7),
    ("mabc", (20, 20), 1, 1.0),
    ("mabc", (30, 30), 1, 1.5),
)


def cohort(rng, sizes, per_patient, shift):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(y), GENES))
    X[:, :INFORMATIVE] += shift * (y[:, None] == np.arange(INFORMATIVE) % len(sizes))
    if per_patient == 1:
        return Training(X, y)
    patients = np.repeat(np.arange(len(y)), per_patient)
    return Training(X[patients] + rng.normal(0, 0.3, (len(patients), GENES)), y[patients], patients)


def simulate(name, sizes, per_patient, shift, runs):
    method, rng = genehive.compose(name, **METHODS[name]), np.random.default_rng(0)
    fresh = cohort(rng, [2000 // per_patient // len(sizes)] * len(sizes), per_patient, shift)
    covered, widths = np.zeros(len(EVIDENCE)), []
    for seed in range(runs):
        training = cohort(rng, sizes, per_patient, shift)
        truth = balanced_accuracy(fresh.y, fit(method, training, seed).predict(fresh.X))
        folds = Plan().split(training, seed)
        results = [run_fold(method, training, fold, controls=False) for fold in folds]
        estimate = held_out_accuracy(results, training.y)
        units = np.arange(len(training.y)) // per_patient
        n = effective_samples(training.y, units)
        intervals = [wilson_interval(estimate, evidence * n) for evidence in EVIDENCE]
        covered += [low <= truth <= high for low, high in intervals]
        widths.append(np.ptp(wilson_interval(estimate, EVIDENCE_PER_SAMPLE * n)))
    return {
        "method": name,
        "patients": " + ".join(map(str, sizes)) + (f", x {per_patient}" * (per_patient > 1)),
        "shift": shift,
        **{str(each): 100 * count / runs for each, count in zip(EVIDENCE, covered, strict=True)},
        "width as shipped": np.mean(widths),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=200)
    runs = parser.parse_args().runs
    show("Coverage, %", [simulate(*scenario, runs) for scenario in SCENARIOS])
