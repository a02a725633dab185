"""Error within a cohort.

Held-out balanced error in % through `PanelClassifier`, averaged over twelve public data sets, on
which the method was developed too. The first two tables use 5 x 5 folds, and the others the first
five of them. A lead is the other's error less hive's, with a 95 % t interval over the sets.
`hive-profile` is the default of 0.2.0. Peers get standardised genes and a class-balanced logistic
model. Needs the dependency group `studies`.
"""

import time
import warnings
from functools import cache

import numpy as np
from scipy import stats
from sklearn.model_selection import RepeatedStratifiedKFold
from studies.accuracy.peers import PEERS, balanced_error, calls, standardised
from studies.common import Study

from genehive import PanelClassifier

SETS = [
    "alon_colon",
    "golub_leukemia",
    "gems_9_tumors",
    "gems_brain_tumor1",
    "gems_srbct",
    "gems_dlbcl",
    "gems_prostate_tumor",
    "witten_cervical_mirna_counts",
    "gordon_lung",
    "west_breast",
    "gems_brain_tumor2",
    "armstrong_mll",
]
SIZES = (5, 10, 20)
FILTERED = {"prefilter": "kruskal", "options": {"prefilter.kruskal.share": 0.065}}
SEARCHES = ("mabc", "ga", "amosa")
COMPARATORS = ("f-test", "mrmr", "svm-rfe", "ktsp", "pam", "lasso", "elastic-net")
METHODS = {
    **{name: {"method": name} for name in ("hive", "hive-profile", *COMPARATORS, "mabc")},
    **{f"hive --prefilter kruskal --search {s}": {"search": s, **FILTERED} for s in SEARCHES},
}


class Cohort:
    def __init__(self, data, folds, repeats):
        self.X, self.y = data.X.to_numpy(), np.unique(data.y, return_inverse=True)[1]
        splitter = RepeatedStratifiedKFold(n_splits=folds, n_repeats=repeats, random_state=0)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "The least populated class")
            self.splits = list(splitter.split(self.X, self.y))

    def error(self, called):
        tested = np.concatenate([test for _, test in self.splits[: len(called)]])
        return balanced_error(self.y[tested], np.concatenate(called))

    def run(self, folds=None, **settings):
        """Return the error, the mean size, and the CPU seconds of a fit."""
        called, sizes, started = [], [], time.process_time()
        for train, test in self.splits[:folds]:
            model = PanelClassifier(**settings).fit(self.X[train], self.y[train])
            called.append(model.predict(self.X[test]))
            sizes.append(len(model.genes_))
        return self.error(called), np.mean(sizes), (time.process_time() - started) / len(sizes)

    def run_peer(self, choose):
        """Return the error at each size."""
        X, by_fold = self.X, []
        for train, test in self.splits[:5]:
            seen, unseen = standardised(X[train]), standardised(X[test], by=X[train])
            by_fold.append(calls(choose, seen, self.y[train], unseen, SIZES))
        return [self.error(called) for called in zip(*by_fold, strict=True)]


def lead(ours, theirs):
    gaps = np.subtract(theirs, ours)
    low, high = stats.ttest_1samp(gaps, 0).confidence_interval() if gaps.std() else (gaps[0],) * 2
    return f"{gaps.mean():+.1f} ({low:+.1f} to {high:+.1f})"


def against_the_old_default(study, names, runs):
    def row(cap):
        new, old = runs("hive", cap), runs("hive-profile", cap)
        return {
            "at most": cap or "its own size",
            "hive": f"{new[0].mean():.1f} at {new[1].mean():.1f} genes",
            "hive-profile": f"{old[0].mean():.1f} at {old[1].mean():.1f} genes",
            "hive's lead": lead(new[0], old[0]),
        }

    def pair(cap, at):
        return " : ".join(f"{runs(name, cap)[0][at]:.1f}" for name in ("hive", "hive-profile"))

    caps = (*SIZES, None)
    study.show("From the panel alone, against whole profiles", [row(cap) for cap in caps])
    study.show(
        "By data set, as hive : hive-profile",
        [
            {"data": name} | {cap or "own size": pair(cap, at) for cap in caps}
            for at, name in enumerate(names)
        ],
    )


def against_peers(study, cohorts):
    names = study.size(list(PEERS), quick=["F-test", "mRMR"])
    errors = {name: np.array([each.run_peer(PEERS[name]) for each in cohorts]).T for name in names}
    hive = {size: np.array([each.run(5, max_genes=size)[0] for each in cohorts]) for size in SIZES}
    rows = []
    for own, other in ((5, 5), (10, 10), (20, 20), (5, 10), (10, 20)):
        at_size = {name: each[SIZES.index(other)] for name, each in errors.items()}
        best, ours = min(at_size, key=lambda name: at_size[name].mean()), hive[own]
        rows.append(
            {"genes, hive : peer": f"{own} : {other}", "hive": ours.mean()}
            | {name: each.mean() for name, each in at_size.items()}
            | {"lead over the best": lead(ours, at_size[best])}
        )
    study.show("Against other libraries' selectors", rows)


def every_method(study, cohorts):
    rows, ours, limit = [], None, study.size({}, quick={"max_evaluations": 100})
    for name in study.size(list(METHODS), quick=["hive", "ktsp", list(METHODS)[-2]]):
        settings = {"max_genes": 10, **METHODS[name], **limit}
        errors, sizes, seconds = np.array([each.run(5, **settings) for each in cohorts]).T
        ours = errors if ours is None else ours
        rows.append(
            {"method": name, "genes": sizes.mean(), "error": errors.mean()}
            | {"hive's lead": lead(ours, errors), "seconds a fit": seconds.mean()}
        )
    study.show("Every method, at ten genes or fewer", rows)


def main():
    study = Study(__doc__, sets=SETS, tables=["default", "peers", "methods"])
    names = study.size(study.sets, quick=study.sets[:2])
    cohorts = [Cohort(study.load(name), *study.size((5, 5), quick=(2, 1))) for name in names]

    @cache
    def runs(method, cap):
        return np.array([each.run(method=method, max_genes=cap) for each in cohorts]).T

    if "default" in study.tables:
        against_the_old_default(study, names, runs)
    if "methods" in study.tables:
        every_method(study, cohorts)
    if "peers" in study.tables:
        against_peers(study, cohorts)


if __name__ == "__main__":
    main()
