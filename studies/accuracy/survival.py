"""Prognostic panels on held-out patients, and on other studies'.

Harrell's C, within each of 3 x 5 stratified folds that all methods share. Ours are the predictors
that ship, withheld risks included. Coxnet is scikit-survival's, on standardised genes, at the last
penalty that keeps at most that many. The screen takes the ten best Cox score tests into its ridge
Cox model. The usual recipe screens on all samples, fits Coxnet, and judges it on the same samples.
DATA is a folder with NAME.csv.gz and NAME.sheet.csv, which has the columns time and event.
"""

import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from sksurv.linear_model import CoxnetSurvivalAnalysis, CoxPHSurvivalAnalysis
from sksurv.util import Surv
from studies.common import Study

from genehive import compose, read
from genehive.contracts import Training
from genehive.outcomes import Answers, Survival, Tested, follow_up
from genehive.outcomes.risk_groups import log_rank
from genehive.validation.outer import run_fold
from genehive.validation.plan import OuterFold, Plan

SETTLED_ON = """bladder/blaveri_gse1827 bladder/imvigor210 breast/duke_gse3143
breast/hatzis_gse25055 breast/nki breast/norway_gse4335 breast/scanb_gse96058 dlbcl/lenz_chop
dlbcl/lenz_rchop ovarian/gse51088""".split()
KEPT_UNSEEN = ["aml/bullinger", "breast/hatzis_gse25065", "breast/unc_gse1992", "breast/vdx"]
WHOLE_BREAST = ("duke", "norway", "scanb", "unc")
OUTCOME = Survival()
OURS = {
    "default, 10": {"options": {"search.size": 10}},
    "default, own size": {},
    "lasso, 10": {"method": "lasso", "options": {"search.size": 10}},
    "elastic-net, 10": {"method": "elastic-net", "options": {"search.size": 10}},
}


def made_up_follow_up(samples=60, genes=40, effect=0.7, seed=0):
    """Log values in five correlated modules. Two modules and two single genes set the hazard."""
    rng = np.random.default_rng(seed)
    modules, X = rng.normal(size=(samples, 5)), rng.normal(size=(samples, genes))
    X[:, 2:27] += np.repeat(modules, 5, axis=1)
    risk = effect * (modules[:, 0] - modules[:, 1] + X[:, 0] - X[:, 1]) / 2
    ends, leaves = rng.exponential(np.exp(-risk)), rng.exponential(0.8, samples)
    X += 8 + np.random.default_rng(0).normal(size=genes)
    return Training(X, follow_up(ends <= leaves, np.minimum(ends, leaves)), outcome=OUTCOME)


def load(study, names):
    """Read a cohort, or pool several on the genes that they share."""
    if study.quick:
        data = made_up_follow_up()
        codes = np.arange(len(data.X)) % len(names)
        return replace(data, y=follow_up(data.y["event"], data.y["time"], codes), cohorts=codes)
    files, sheets = (
        [study.data / f"{name}.{end}" for name in names] for end in ("csv.gz", "sheet.csv")
    )
    dataset = read(files, labels=sheets, time_column="time", event_column="event")
    return dataset.take_samples(dataset.labelled).training()


def coxnets(Z, y, sizes):
    path = CoxnetSurvivalAnalysis(alpha_min_ratio=0.2, n_alphas=80)
    with warnings.catch_warnings(action="ignore"):
        weights = path.fit(Z, Surv.from_arrays(y["event"], y["time"])).coef_
    counts = np.maximum.accumulate(np.count_nonzero(weights, axis=0))
    return [weights[:, np.flatnonzero(counts <= size)[-1]] for size in sizes]


def best_alone(Z, y, count):
    return np.argsort(-OUTCOME.associations(Z, y, [np.arange(len(y))])[0])[:count]


def standardised(data, rows):
    """By the training rows; pooled cohorts, the one left out too, each by its own."""
    cohorts, Z = data.y["cohort"], np.empty_like(data.X)
    for cohort in np.unique(cohorts):
        own = cohorts == cohort
        seen = data.X[own] if cohorts.any() else data.X[rows]
        with warnings.catch_warnings(action="ignore"):
            Z[own] = (data.X[own] - np.nanmean(seen, axis=0)) / (np.nanstd(seen, axis=0) + 1e-9)
    return np.nan_to_num(Z)


def peer_risks(data, fold):
    Z, y = standardised(data, fold.train), data.y[fold.train]
    seen, unseen = Z[fold.train], Z[fold.test]
    ten, twenty = coxnets(seen, y, (10, 20))
    top = best_alone(seen, y, 10)
    ridge = CoxPHSurvivalAnalysis(alpha=1.0).fit(
        seen[:, top], Surv.from_arrays(y["event"], y["time"])
    )
    screen = ridge.predict(unseen[:, top])
    return {"Coxnet, 10": unseen @ ten, "Coxnet, 20": unseen @ twenty, "screen, 10": screen}


def answered(repeat, rows, risk):
    return Tested(repeat, rows, Answers(1 * (risk > 0), risk[:, None]))


def contest(data, folds):
    """Return each method's C on these folds, and the default's mean size."""
    tested, sizes = {}, []
    for fold in folds:
        for name, parts in OURS.items():
            result = run_fold(compose(outcome="survival", **parts), data, fold, controls=False)
            tested.setdefault(name, []).append(result.tested())
            sizes += [] if parts else [len(result.panel)]
        for name, risk in peer_risks(data, fold).items():
            tested.setdefault(name, []).append(answered(fold.repeat, fold.test, risk))
    scores = {name: OUTCOME.score(data.y, each) for name, each in tested.items()}
    return scores | {"own size": np.mean(sizes)}


def left_out(study, names):
    data, rows = load(study, names), {}
    for code, name in enumerate(sorted(names, key=lambda name: name.partition("/")[2])):
        train, test = (np.flatnonzero((data.cohorts == code) == side) for side in (False, True))
        rows[name] = contest(data, [OuterFold(0, code, train, test, np.random.SeedSequence(0))])
    return pd.DataFrame(rows).T.assign(genes=data.X.shape[1])


def shuffle(data, seed):
    data = replace(data, y=OUTCOME.shuffled(data.y, None, np.random.default_rng(seed)))
    method, everyone = compose(outcome="survival"), np.arange(len(data.X))
    folds = Plan(repeats=1).split(data, seed)
    tested = [run_fold(method, data, fold, controls=False).tested() for fold in folds]
    test = OUTCOME.figures(data.y, None, tested)["log_rank"]
    Z = standardised(data, everyone)
    Z = Z[:, best_alone(Z, data.y, 100)]
    risk = Z @ coxnets(Z, data.y, [10])[0]
    usual = log_rank(data.y, risk > np.median(risk))
    return {
        "our C": OUTCOME.score(data.y, tested),
        "our interval above 0.5": OUTCOME.interval(data.y, None, tested)[0] > 0.5,
        "our corrected p < 0.05": test["corrected_p_value"] < 0.05,
        "our textbook p < 0.05": test["p_value"] < 0.05,
        "usual recipe's C": OUTCOME.score(data.y, [answered(0, everyone, risk)]),
        "usual recipe's p < 0.05": usual["p_value"] < 0.05,
    }


def with_means(table, **groups):
    means = {
        f"**{name}**": table.loc[table.index.intersection(rows)].mean()
        for name, rows in (groups or {"mean": table.index}).items()
    }
    return pd.concat([table, pd.DataFrame(means).T]).rename_axis("cohort").reset_index()


def main():
    study = Study(__doc__, repeats=3, shuffles=20)
    names = study.size(SETTLED_ON + KEPT_UNSEEN, quick=SETTLED_ON[:1])
    plan, within, null = Plan(study.size(5, 2), study.size(study.repeats, 1)), {}, {}
    for name in names:
        data = load(study, [name])
        within[name] = contest(data, plan.split(data, 0))
        shuffles = range(study.size(study.shuffles, 1))
        null[name] = pd.DataFrame([shuffle(data, seed) for seed in shuffles]).mean()
    groups = {"used to design the default": SETTLED_ON, "kept unseen": KEPT_UNSEEN, "all": names}
    study.show("Within each cohort", with_means(pd.DataFrame(within).T, **groups))
    study.show("Shuffled outcomes: means and shares", with_means(pd.DataFrame(null).T))
    breast = [name for name in sorted(SETTLED_ON + KEPT_UNSEEN) if name.startswith("breast")]
    journeys = {
        "CHOP and R-CHOP": ["dlbcl/lenz_chop", "dlbcl/lenz_rchop"],
        "The breast cohorts with whole profiles": [
            name for name in breast if any(part in name for part in WHOLE_BREAST)
        ],
        "All the breast cohorts": breast,
    }
    for title, pooled in list(journeys.items())[: study.size(None, 1)]:
        study.show(f"{title}, each left out", with_means(left_out(study, pooled)))


if __name__ == "__main__":
    main()
