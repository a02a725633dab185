"""How often the interval of a held-out C holds the final predictor's C on new patients.

Made-up cohorts of 300 genes, with over half of the patients censored, get the default method and
its 2 x 5 folds. The truth is the C of the predictor from all samples on 2,000 new ones. The last
two columns are the shares of cohorts whose held-out risk groups differ at p < 0.05.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from studies.accuracy.survival import OUTCOME, made_up_follow_up
from studies.common import Study

from genehive import compose
from genehive.outcomes import Tested
from genehive.pipeline.fitting import fit
from genehive.validation.outer import run_fold
from genehive.validation.plan import Plan

# Patients, the effect of the genes, and samples from each patient.
SETTINGS = [(80, 0, 1), (200, 0, 1), (80, 0.8, 1), (200, 0.5, 1), (200, 1.5, 1), (80, 0.8, 2)]
NOISE_OF_A_SAMPLE = 0.3
# The interval's width was set on the seeds before this one.
FIRST_SEED = 151


def cohort(patients, genes, effect, copies, seed):
    data, groups = (
        made_up_follow_up(patients, genes, effect, seed),
        np.repeat(range(patients), copies),
    )
    data = data.take_samples(groups)
    noise = np.random.default_rng([seed, 1]).normal(0, NOISE_OF_A_SAMPLE, data.X.shape)
    return replace(data, X=data.X + noise, groups=groups if copies > 1 else None)


def trial(data, new, seed):
    method, y = compose(outcome="survival"), data.y
    folds = Plan().split(data, seed)
    tested = [run_fold(method, data, fold, controls=False).tested() for fold in folds]
    answers = fit(method, data, seed).predict(new).answers
    truth = OUTCOME.score(new.y, [Tested(0, np.arange(len(new.X)), answers)])
    low, high = OUTCOME.interval(y, data.groups, tested)
    test = OUTCOME.figures(y, data.groups, tested)["log_rank"]
    return {
        "held-out C": OUTCOME.score(y, tested),
        "true C": truth,
        "width": high - low,
        "covered": low <= truth <= high,
        "corrected p": test["corrected_p_value"] < 0.05,
        "textbook p": test["p_value"] < 0.05,
    }


def main():
    study, rows = Study(__doc__, cohorts=100), []
    genes, seeds = study.size(300, 40), FIRST_SEED + np.arange(study.size(study.cohorts, 1))
    for patients, effect, copies in study.size(SETTINGS, SETTINGS[-1:]):
        new = cohort(2000, genes, effect, 1, 0)
        trials = [
            trial(cohort(patients, genes, effect, copies, seed), new, seed)
            for seed in seeds.tolist()
        ]
        setting = {"patients": patients, "samples each": copies, "effect": str(effect)}
        rows.append(setting | pd.DataFrame(trials).mean().to_dict())
    study.show(f"Means over {len(seeds)} cohorts", pd.DataFrame(rows, dtype=object))


if __name__ == "__main__":
    main()
