"""Compares hive with other libraries' selectors and with every other method, on the same folds.

Needs abess and mrmr_selection. The whole study takes about 15 CPU minutes; with --cache it resumes.
"""

import time
from dataclasses import dataclass
from tempfile import TemporaryDirectory

import numpy as np
from common import arguments, load, show
from hive_peers import PEERS
from joblib import Memory
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from genehive.outcomes import metrics
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import fit, one_thread
from genehive.validation.plan import Plan

SETS = {
    "development": (
        "alon_colon",
        "golub_leukemia",
        "gems_9_tumors",
        "gems_brain_tumor1",
        "gems_srbct",
        "gems_dlbcl",
        "gems_prostate_tumor",
        "witten_cervical_mirna_counts",
    ),
    "confirmation": ("gordon_lung", "west_breast", "gems_brain_tumor2", "armstrong_mll"),
}
SIZES = (5, 10, 20)
REPEATS = 5
MODELS = {
    "logistic": LogisticRegression(class_weight="balanced", max_iter=1000),
    "SVM": SVC(kernel="linear", class_weight="balanced"),
}
# What each row of the table of methods composes, and how many of the repeats it gets.
METHODS = {
    "hive": ({"method": "hive"}, 5),
    **{f"hive, {size} genes": ({"method": "hive", "max_genes": size}, 5) for size in SIZES},
    "hive, 10 genes, panel only": ({"method": "hive", "max_genes": 10, "panel_only": True}, 5),
    **{name: ({"method": name}, 5) for name in ("f-test", "mrmr", "svm-rfe", "cemfe", "mfsac-ec")},
    "mfsac-ec, 10 genes": ({"method": "mfsac-ec", "max_genes": 10}, 5),
    "mabc": ({"method": "mabc"}, 2),
    **{name: ({"method": name}, 1) for name in ("mabc-2", "mabc-3", "abc", "ga", "aco", "amosa")},
}


@dataclass
class Run:
    """One way of choosing and calling, on the folds of one data set."""

    truth: list
    calls: list
    panels: list
    n_genes: int

    def error(self, folds=None):
        truth, calls = (np.concatenate(each[:folds]) for each in (self.truth, self.calls))
        return 100 * (1 - metrics.balanced_accuracy(truth, calls))

    def stability(self):
        return metrics.nogueira_stability(self.panels, self.n_genes)


def folds_of(training, repeats):
    for fold in Plan(5, repeats).split(training, 0):
        yield training.take_samples(fold.train), training.X[fold.test], training.y[fold.test], fold


def run_method(training, settings, repeats):
    method, records = compose(**settings), []
    for inside, X, truth, fold in folds_of(training, repeats):
        started = time.process_time()
        fitted = fit(method, inside, fold.seed)
        record = {"seconds": time.process_time() - started, "truth": truth, "panel": fitted.panel}
        record |= {"calls": fitted.predict(X), "scores": fitted.scores(X, training.n_classes)}
        records.append(record | {"temperature": getattr(fitted.classifier, "temperature", None)})
    return {key: [record[key] for record in records] for key in records[0]}


def run_peers(training, preprocessed):
    """Return the panels and calls of each selector, model and size."""
    hive, found = compose("hive", max_genes=1), {}
    for inside, unseen, _, fold in folds_of(training, REPEATS):
        seen, y = inside.X, inside.y
        if preprocessed:
            seen, unseen = map(fit(hive, inside, fold.seed).preprocess, (seen, unseen))
        varied = np.flatnonzero(np.ptp(seen, axis=0))
        scaler = StandardScaler().fit(seen)
        inputs = dict.fromkeys(MODELS, (scaler.transform(seen), scaler.transform(unseen)))
        standard, models = scaler.transform(seen)[:, varied], dict(MODELS)
        if preprocessed:
            models["ours"], inputs["ours"] = hive.classifier.build(), (seen, unseen)
        for peer, choose in PEERS.items():
            for size, panel in zip(SIZES, choose(standard, y, SIZES), strict=True):
                for name, model in models.items():
                    train, test = (X[:, varied[panel]] for X in inputs[name])
                    calls, panels = found.setdefault((peer, name, size), ([], []))
                    calls.append(model.fit(train, y).predict(test))
                    panels.append(varied[panel])
    return found


def mean_error(runs):
    return np.mean([run.error() for run in runs])


def paired(ours, theirs):
    """Their error less ours, on the folds that both ran, with a 95 % t interval over data sets."""
    gaps = [b.error() - a.error(len(b.calls)) for a, b in zip(ours, theirs, strict=True)]
    low, high = stats.ttest_1samp(gaps, 0).confidence_interval() if any(gaps) else (0, 0)
    return f"{np.mean(gaps):+.1f} ({low:+.1f} to {high:+.1f})"


def best_peer(peers, size, models=MODELS, names=PEERS):
    keys = ((name, model, size) for name in names for model in models)
    return min(keys, key=lambda key: mean_error(peers[key]))


def peer_rows(ours, plain, helped):
    def row(name, given, runs):
        errors = {f"{size} genes": f"{mean_error(runs[size]):.1f}" for size in SIZES}
        stability = np.mean([run.stability() for run in runs[10]])
        return {"selector": name, "given": given, **errors, "stability at 10": f"{stability:.2f}"}

    yield row("hive", "", ours)
    for given, peers, models in conditions(plain, helped):
        for name in PEERS:
            yield row(name, given, {s: peers[best_peer(peers, s, models, [name])] for s in SIZES})


def conditions(plain, helped):
    yield "standardised genes", plain, MODELS
    yield "our preprocessing", helped, MODELS
    yield "our preprocessing and classifier", helped, ["ours"]


def margin_rows(ours, plain, helped):
    for given, peers, models in conditions(plain, helped):
        for own, other in ((5, 5), (10, 10), (20, 20), (5, 10), (10, 20)):
            key = best_peer(peers, other, models)
            yield {
                "peers given": given,
                "genes, hive : peer": f"{own} : {other}",
                "best peer": ", ".join(key[:2]),
                "hive": f"{mean_error(ours[own]):.1f}",
                "peer": f"{mean_error(peers[key]):.1f}",
                "hive's lead": paired(ours[own], peers[key]),
            }


def method_rows(runs, records):
    for name, (_, repeats) in METHODS.items():
        yield {
            "method": name,
            "folds": f"{repeats} x 5",
            "genes": np.mean([len(panel) for run in runs[name] for panel in run.panels]),
            "error": f"{mean_error(runs[name]):.1f}",
            "lead of hive": paired(runs["hive"], runs[name]),
            "stability": f"{np.mean([run.stability() for run in runs[name]]):.2f}",
            "seconds a fit": np.mean([record["seconds"] for record in records[name]]),
        }


def calibration(record, tempered):
    """Return the class-balanced Brier score, and mean confidence less balanced accuracy."""
    powers = [1 if tempered else temperature for temperature in record["temperature"]]
    stated = np.vstack(
        [
            (scores / scores.max(axis=1, keepdims=True)) ** power
            for scores, power in zip(record["scores"], powers, strict=True)
        ]
    )
    stated /= stated.sum(axis=1, keepdims=True)
    truth = np.concatenate(record["truth"])
    excess = metrics.balanced_mean(truth, stated.max(axis=1) - (stated.argmax(axis=1) == truth))
    return metrics.brier(truth, stated), 100 * excess


def data_set_rows(names, runs, records, plain):
    for place, name in enumerate(names):
        row = {"data": name}
        for size in SIZES:
            pair = runs[f"hive, {size} genes"][place], plain[best_peer(plain, size)][place]
            row[f"{size} genes, hive : peer"] = " : ".join(f"{run.error():.1f}" for run in pair)
        run = runs["hive"][place]
        row["own size"] = f"{run.error():.1f} at {np.mean(list(map(len, run.panels))):.0f}"
        raw, ours = (calibration(records["hive"][place], each) for each in (False, True))
        row["Brier, raw : calibrated"] = f"{raw[0]:.3f} : {ours[0]:.3f}"
        yield row | {"overconfidence": f"{raw[1]:+.1f} : {ours[1]:+.1f}"}


def report(title, cohorts, memory):
    records = {
        name: [memory.cache(run_method)(cohort, *how) for cohort in cohorts.values()]
        for name, how in METHODS.items()
    }
    widths = [cohort.X.shape[1] for cohort in cohorts.values()]
    runs = {
        name: [
            Run(record["truth"], record["calls"], record["panel"], width)
            for record, width in zip(each, widths, strict=True)
        ]
        for name, each in records.items()
    }
    plain, helped = {}, {}
    for peers, preprocessed in ((plain, False), (helped, True)):
        for cohort, run in zip(cohorts.values(), runs["hive"], strict=True):
            for key, found in memory.cache(run_peers)(cohort, preprocessed).items():
                peers.setdefault(key, []).append(Run(run.truth, *found, run.n_genes))
    ours = {size: runs[f"hive, {size} genes"] for size in SIZES}
    show(f"{title}: balanced error in %", peer_rows(ours, plain, helped))
    show(f"{title}: against the best peer", margin_rows(ours, plain, helped))
    show(f"{title}: every method", method_rows(runs, records))
    show(f"{title}: by data set", data_set_rows(cohorts, runs, records, plain))


def main():
    parser = arguments(__doc__)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--cache", help="folder for finished runs; empty it if a method changes")
    parser.add_argument("--without", help="a data set to leave out")
    given = parser.parse_args()
    groups = {
        group: {
            name: load(given.data, name).training() for name in SETS[group] if name != given.without
        }
        for group in given.sets
    }
    if len(groups) > 1:
        groups["all"] = {name: each for group in groups.values() for name, each in group.items()}
    with TemporaryDirectory() as scratch, one_thread():
        memory = Memory(given.cache or scratch, verbose=0)
        for group, cohorts in groups.items():
            report(f"{group.capitalize()} sets", cohorts, memory)


if __name__ == "__main__":
    main()
