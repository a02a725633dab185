"""How often the 95 % intervals hold what the final model does on new samples.

Each row is many simulated cohorts of 200 genes, ten of them shifted by class, validated in 2 x 5
folds; the truth is measured on 2,000 fresh samples. A held-out patient counts as half a sample's
evidence. The column "at face value" counts a whole one.
"""

import numpy as np
import pandas as pd
from studies.common import Study

import genehive
from genehive.contracts import Training
from genehive.outcomes import Tested, judging
from genehive.outcomes.interval import accuracy_interval
from genehive.pipeline.fitting import fit
from genehive.validation.estimate import held_out_figures
from genehive.validation.outer import run_fold
from genehive.validation.plan import Plan

GENES, INFORMATIVE = 200, 10
MEASURES = ("sensitivity", "specificity", "ppv", "auc")
# Method, patients in each class, samples from each patient, shift of the informative genes.
SCENARIOS = (
    ("hive", (15, 15), 1, 0.0),
    ("hive", (15, 15), 1, 1.0),
    ("hive", (30, 30), 1, 0.7),
    ("hive", (50, 10), 1, 1.0),
    ("hive", (15, 15), 3, 1.0),
    ("f-test", (60, 60), 1, 0.5),
    ("f-test", (15, 15, 15, 15), 1, 1.5),
    ("mabc", (20, 20), 1, 1.0),
)


def cohort(rng, sizes, per_patient, shift):
    y = np.repeat(np.arange(len(sizes)), sizes)
    X = rng.normal(size=(len(y), GENES))
    X[:, :INFORMATIVE] += shift * (y[:, None] == np.arange(INFORMATIVE) % len(sizes))
    if per_patient == 1:
        return Training(X, y)
    patients = np.repeat(np.arange(len(y)), per_patient)
    return Training(X[patients] + rng.normal(0, 0.3, (len(patients), GENES)), y[patients], patients)


def covered(method, training, fresh, seed):
    tested = [
        Tested(0, np.arange(len(fresh.X)), fit(method, training, seed).predict(fresh).answers)
    ]
    outcome = training.outcome
    if outcome.case is not None:
        outcome = outcome.in_population({"1": training.y.mean()})
    truth = judging.held_out_figures(outcome, fresh.y, None, tested)
    folds = [
        run_fold(method, training, fold, controls=False) for fold in Plan().split(training, seed)
    ]
    found, score = held_out_figures(folds, training), truth["balanced_accuracy"]
    units = np.arange(len(training.y)) if training.groups is None else training.groups
    checks = {
        "balanced accuracy": (score, found["interval"]),
        "at face value": (
            score,
            accuracy_interval(found["balanced_accuracy"], training.y, units, 1),
        ),
        **{name: (truth.get(name), found.get("intervals", {}).get(name)) for name in MEASURES},
    }
    return {
        name: 100.0 * (span[0] <= true <= span[1]) if span and true else np.nan
        for name, (true, span) in checks.items()
    }


def simulate(name, sizes, per_patient, shift, runs):
    method = genehive.compose(name, max_genes=10, max_evaluations=1000 if name == "mabc" else None)
    rng = np.random.default_rng(0)
    fresh = cohort(rng, [2000 // per_patient // len(sizes)] * len(sizes), per_patient, shift)
    rows = [
        covered(method, cohort(rng, sizes, per_patient, shift), fresh, seed) for seed in range(runs)
    ]
    patients = " + ".join(map(str, sizes)) + f", x {per_patient}" * (per_patient > 1)
    return {"method": name, "patients": patients, "shift": shift, **pd.DataFrame(rows).mean()}


def main():
    study = Study(__doc__, runs=150)
    runs, scenarios = study.size(study.runs, 2), study.size(SCENARIOS, SCENARIOS[1:2])
    study.show(f"Coverage in {runs} cohorts, %", [simulate(*each, runs) for each in scenarios])


if __name__ == "__main__":
    main()
