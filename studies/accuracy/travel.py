"""Panels on other laboratories' patients.

At most ten genes are chosen on one cohort, among those that it shares with a second, and the second
is called. Figures are balanced errors in %, with a withheld call or a refused cohort counted as
wrong. They are averaged over up to 14 ordered pairs of cohorts for each label, drawn with a fixed
seed, and then over the labels. The panel was designed without the bladder cohorts; how `adapt`
weighs class shares was settled on all six labels. `--cohorts` is a folder of DISEASE/NAME.csv.gz
and NAME.sheet.csv; `--data` adds the tables of classic data sets.
"""

import warnings
from collections import defaultdict
from functools import reduce
from itertools import permutations

import numpy as np
import pandas as pd
from studies.accuracy.peers import PEERS, balanced_error, calls, standardised
from studies.common import Study, made_up

import genehive
from genehive.errors import InputError
from genehive.models.model import Model
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit

GENES, LABELS_A_CLASS, SURE, FEWEST_OF_A_CLASS = 10, 5, 0.9, 12
LABELS = {
    "ER": ("breast", "er_status"),
    "grade": ("breast", "grade_group"),
    "response": ("breast", "response"),
    "AML": ("aml", "karyotype"),
    "tuberculosis": ("tuberculosis", "status"),
    "bladder": ("bladder", "invasion"),
}
# All the breast cohorts share too few genes to be pooled.
POOLED = {"ER": ("unc", "norway", "duke", "scanb"), "grade": ("unc", "norway", "scanb")}
UNTAUGHT = ("gems_srbct", "armstrong_mll", "gems_brain_tumor1", "gems_leukemia1")


def cohorts_with(study, label):
    """Return the labelled samples of each cohort that has this label."""
    if study.quick:
        return {str(seed): made_up(seed=seed) for seed in range(3)}
    disease, column = LABELS[label]
    found = {}
    for sheet in sorted((study.cohorts / disease).glob("*.sheet.csv")):
        if column in (table := pd.read_csv(sheet, index_col=0)):
            name, y = sheet.name.removesuffix(".sheet.csv"), table[column].dropna()
            X = pd.read_csv(sheet.with_name(f"{name}.csv.gz"), index_col=0).loc[y.index]
            found[name] = genehive.read(X, labels=y)
    return found


def on_shared_genes(cohorts):
    shared = reduce(pd.Index.intersection, (each.X.columns for each in cohorts))
    return [genehive.read(each.X[shared], labels=each.y) for each in cohorts]


def model_of(data, checked=True):
    fitted = fit(compose(max_genes=GENES), data.training(), checked=checked)
    return Model.named(fitted.predictor, fitted.reads, "hive", data)


def logarithms(cohort):
    X = cohort.X.to_numpy()
    if cohort.values.scale == "counts":
        return np.log2(1 + 1e6 * X / X.sum(axis=1, keepdims=True))
    return np.log2(X.clip(1)) if cohort.values.scale == "linear" else X


def whole_cohort_peers(trained_on, new):
    seen = np.vstack([standardised(logarithms(each)) for each in trained_on])
    y, unseen = np.concatenate([each.y for each in trained_on]), standardised(logarithms(new))
    for name in ("F-test", "mRMR"):
        called = calls(PEERS[name], seen, y, unseen, [GENES])[0]
        yield f"standardised within cohorts, {name}", balanced_error(new.y, called)


def adapted_error(model, new, labelled=()):
    """Samples whose labels were given are not scored."""
    rest = new.X.index.difference(labelled, sort=False)
    try:
        adapted = model.adapt(new.X, new.y[labelled] if len(labelled) else None)
    except InputError:
        return 100.0
    return balanced_error(new.y[rest], adapted.predict(new.X)["call"][rest])


def on_one_class(model, new):
    """Each class in turn is the whole unlabelled reference. Here a refusal is a right answer."""
    for label in new.y.unique():
        if len(X := new.X[new.y == label]) < FEWEST_OF_A_CLASS:
            continue
        try:
            wrong = 100 * np.mean(model.adapt(X).predict(X)["call"] != label)
        except InputError:
            wrong = np.nan
        yield "adapted to one class without labels: % refused", 100 * np.isnan(wrong)
        yield "adapted to one class without labels: % of the rest miscalled", wrong


def sure_and_wrong(model, X, y):
    table = model.predict(X)
    sure = table.drop(columns=["call", "reason"]).max(axis=1) > SURE
    return 100 * np.mean(sure & (table["call"] != y))


def on_a_pair(old, new):
    for name, settings in (("hive", {}), ("ktsp", {"options": {"search.size": GENES}})):
        alone = genehive.PanelClassifier(name, max_genes=GENES, **settings).fit(old.X, old.y)
        only_panel = new.X * new.X.columns.isin(alone.genes_)
        yield f"each sample alone, {name}", balanced_error(new.y, alone.predict(only_panel))
    yield from whole_cohort_peers([old], new)
    model = model_of(old)
    few = new.y.sample(frac=1, random_state=0).groupby(new.y).head(LABELS_A_CLASS).index
    yield "hive, adapted without labels", adapted_error(model, new)
    yield f"hive, adapted with {LABELS_A_CLASS} labels a class", adapted_error(model, new, few)
    yield from on_one_class(model, new)
    for given, X in (("every gene", new.X), ("the panel", new.X[model.required_genes])):
        yield f"not adapted, given {given}: % wrong above {SURE}", sure_and_wrong(model, X, new.y)
    yield "not adapted: % withheld", withheld(model, new.X)


def on_the_rest(others, new):
    pooled = genehive.read(others)
    called = model_of(pooled, checked=False).predict(new.X)["call"]
    yield "each sample alone, hive", balanced_error(new.y, called)
    yield from whole_cohort_peers(others, new)
    yield "hive, adapted without labels", adapted_error(model_of(pooled), new)


def pair_figures(cohorts, most):
    pairs = list(permutations(cohorts.values(), 2))
    for at in np.random.default_rng(0).permutation(len(pairs))[:most]:
        yield from on_a_pair(*on_shared_genes(pairs[at]))


def left_out_figures(cohorts, wanted):
    kept = [each for name, each in cohorts.items() if name.startswith(wanted)]
    kept = on_shared_genes(kept) if len(kept) > 2 else []
    for at, new in enumerate(kept):
        yield from on_the_rest(kept[:at] + kept[at + 1 :], new)


def table(by_label):
    means = defaultdict(dict)
    for label, figures in by_label.items():
        for name, own in pd.DataFrame(figures, columns=["name", "value"]).groupby(
            "name", sort=False
        ):
            means[name][label] = own["value"].mean()
    return [
        {"": name} | {key: f"{value:.1f}" for key, value in row.items()}
        for name, own in means.items()
        for row in [{"mean": np.mean(list(own.values())), **own}]
    ]


def withheld(model, X):
    return 100 * np.mean(model.predict(X)["reason"] != "")


def classic_rows(study):
    caught = []
    for name in UNTAUGHT:
        data = study.load(name)
        for label in data.y.unique():
            model, X = model_of(data.take_samples(data.y != label)), data.X[data.y == label]
            caught.append([withheld(model, X[model.required_genes]), withheld(model, X)])
    for given, share in zip(("the panel", "every gene"), np.mean(caught, axis=0), strict=True):
        yield {"": f"a class that was never taught, given {given}: withheld", "%": share}
    golub, shipp = model_of(study.load("golub_leukemia")), study.load("shipp_lymphoma").X
    for given, X in (("the panel", shipp[golub.required_genes]), ("every gene", shipp)):
        yield {
            "": f"Shipp's lymphomas, given {given}: withheld by Golub's model",
            "%": withheld(golub, X),
        }
    singh = study.load("singh_prostate")
    split = pd.read_csv(study.data / "singh_prostate.split.csv", index_col=0).iloc[:, 0]
    train = (split.reindex(singh.X.index) == "train").to_numpy()
    model = model_of(singh.take_samples(train))
    right = model.predict(singh.X.loc[~train, model.required_genes])["call"] == singh.y[~train]
    yield {"": "Singh's test batch, given the panel: called right", "%": 100 * right.mean()}


def main():
    study = Study(__doc__, cohorts=None, labels=list(LABELS), pairs=14)
    if not (study.quick or study.cohorts):
        raise SystemExit("Give --cohorts, or --quick.")
    by_pairs, left_out = {}, {}
    with warnings.catch_warnings():
        # Every file here is from another platform, which predict would say each time.
        warnings.simplefilter("ignore", UserWarning)
        for label in study.size(study.labels, quick=["made-up"]):
            cohorts = cohorts_with(study, label)
            by_pairs[label] = list(pair_figures(cohorts, study.size(study.pairs, quick=1)))
            left_out[label] = list(left_out_figures(cohorts, POOLED.get(label, "")))
        study.show("From one cohort to another", table(by_pairs))
        study.show("Leaving one cohort out of three to five", table(left_out))
        if study.data:
            study.show("Classic data sets", list(classic_rows(study)))


if __name__ == "__main__":
    main()
