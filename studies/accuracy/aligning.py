"""Choosing genes on aligned cohorts.

Each cohort of a task is left out in turn, and ten genes are chosen on the others, pooled, with and
without telling the method which sample is of which cohort. The figures are balanced errors in %,
with no call withheld: on the samples as they are, and after each gene of the left-out cohort was
given the training cohorts' mean and spread. `--cohorts` is a folder of DISEASE/NAME.csv.gz and
NAME.sheet.csv.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.metrics import balanced_accuracy_score
from studies.common import Study, made_up

import genehive
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit

TASKS = {
    "ER, whole arrays": ("breast", "er_status", "unc norway duke scanb"),
    "ER, signature genes": ("breast", "er_status", "nki vdx expo unc"),
    "grade": ("breast", "grade_group", "unc norway scanb hatzis_gse25055"),
    "grade, signature genes": ("breast", "grade_group", "nki expo scanb norway"),
    "karyotype": ("aml", "karyotype", "balgobind mile verhaak"),
    "tuberculosis": ("tuberculosis", "status", "brazil hiv india london south_africa"),
}


def pooled(study, disease, label, cohorts):
    if study.quick:
        data = genehive.read([made_up(seed=seed) for seed in range(3)])
    else:
        files = [
            next((study.cohorts / disease).glob(f"{name}*.csv.gz")) for name in cohorts.split()
        ]
        data = genehive.read(
            files, [str(each).replace(".csv.gz", ".sheet.csv") for each in files], label
        )
    return data.take_samples(data.labelled).training()


def matched(new, training):
    spreads = [np.nanstd(training.X[training.cohorts == each], 0) for each in set(training.cohorts)]
    standard = (new.X - np.nanmean(new.X, 0)) / (np.nanstd(new.X, 0) + 1e-9)
    return replace(new, X=standard * np.mean(spreads, 0) + np.nanmean(training.X, 0))


def errors(method, samples):
    for cohort in np.unique(samples.cohorts):
        new = samples.take_samples(np.flatnonzero(samples.cohorts == cohort))
        training = samples.take_samples(np.flatnonzero(samples.cohorts != cohort))
        tests = {"as they are": new, "matched": matched(new, training)}
        for aligned, told in (("no", replace(training, cohorts=None)), ("yes", training)):
            fitted = fit(compose(method, max_genes=10), told, checked=False)
            for name, test in tests.items():
                right = balanced_accuracy_score(test.y, fitted.predict(test).answers.calls)
                yield {
                    "samples": name,
                    "method": method,
                    "aligned": aligned,
                    "error": 100 - 100 * right,
                }


def main():
    study = Study(__doc__, cohorts=None, methods=["f-test", "mrmr"])
    if not (study.quick or study.cohorts):
        raise SystemExit("Give --cohorts, or --quick.")
    rows = []
    for task in study.size(list(TASKS), quick=["karyotype"]):
        samples = pooled(study, *TASKS[task])
        rows += [row | {"task": task} for each in study.methods for row in errors(each, samples)]
    table = pd.DataFrame(rows).pivot_table("error", ["samples", "method", "aligned"], "task")
    study.show("Balanced error", table.assign(mean=table.mean(axis=1)).reset_index())


if __name__ == "__main__":
    main()
