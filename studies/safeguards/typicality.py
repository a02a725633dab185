"""How many sound samples the typicality check withholds.

Five stratified folds of twelve array and sequencing sets, and of pure noise, where a panel fits
its own training samples best. A withheld call that would have been right is lost.
"""

from dataclasses import replace

import numpy as np
from sklearn.model_selection import StratifiedKFold
from studies.common import Study

import genehive
from genehive.contracts import Training
from genehive.pipeline.fitting import fit

SETS = (
    "alon_colon golub_leukemia gems_9_tumors gems_brain_tumor1 gems_srbct gems_dlbcl "
    "gems_prostate_tumor witten_cervical_mirna_counts gordon_lung west_breast gems_brain_tumor2 "
    "armstrong_mll"
).split()
METHODS = {
    "hive": {},
    "hive, 3 genes": {"max_genes": 3},
    "hive, panel only": {"panel_only": True},
    "hive-profile": {"method": "hive-profile"},
    "f-test, 10 genes": {"method": "f-test", "max_genes": 10},
}


def tally(method, cohorts):
    """Return the percentages of held-out samples that are withheld, and that are lost."""
    withheld, lost = [], []
    for cohort in cohorts:
        folds = StratifiedKFold(min(5, np.bincount(cohort.y).max()), shuffle=True, random_state=0)
        for train, test in folds.split(cohort.X, cohort.y):
            fitted, new = fit(method, cohort.take_samples(train)), cohort.take_samples(test)
            held = fitted.predict(new).reasons != ""
            unchecked = replace(fitted, predictor=replace(fitted.predictor, check=None))
            withheld.extend(held)
            lost.extend(held & (unchecked.predict(new).answers.calls == new.y))
    return 100 * np.mean(withheld), 100 * np.mean(lost), len(withheld)


def noise(samples, genes, seed):
    return Training(
        np.random.default_rng(seed).normal(size=(samples, genes)), np.arange(samples) % 2
    )


if __name__ == "__main__":
    study = Study(__doc__)
    real = [study.load(name).training() for name in study.size(SETS, SETS[:1])]
    nulls = [
        noise(size, study.size(5000, 300), size) for size in study.size(range(20, 60, 5), [20])
    ]
    rows = []
    for label, parts in list(METHODS.items())[: study.size(None, 1)]:
        method = genehive.compose(**parts)
        withheld, lost, count = tally(method, real)
        rows.append(
            {
                "method": label,
                f"withheld, % of {count}": withheld,
                "lost, %": lost,
                "withheld on noise, %": tally(method, nulls)[0],
            }
        )
    study.show("Sound samples", rows)
