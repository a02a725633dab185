"""How often a signal is shown where there is none.

In every cohort the classes differ in nothing but an artefact. The default method is validated as
`select` does it, on 2 x 5 folds. "Unguarded" is the share of the same cohorts whose interval lies
above chance when samples are not grouped and no confounder is looked for.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd
from studies.common import Study

import genehive
from genehive.results.signal import signal_of
from genehive.runs.preparing import Prepared
from genehive.validation.confounders import confounders
from genehive.validation.estimate import held_out_figures
from genehive.validation.outer import run_fold
from genehive.validation.plan import Plan

SAMPLES = 60


def validated(dataset, method="hive", grouped=True):
    """Return the prepared data and the figures of ``select``, without writing a run."""
    method = genehive.compose(method, outcome=dataset.outcome.kind)
    prepared = Prepared(dataset, [method], None)
    pairing = prepared.pair(method)
    training = pairing.training if grouped else replace(pairing.training, groups=None)
    folds = Plan().split(training, 0)
    results = [run_fold(pairing.method, training, fold, controls=False) for fold in folds]
    return prepared, {
        "held_out": held_out_figures(results, training),
        "confounders": confounders(prepared.dataset, training, results),
    }


def cohort(X, y, **sheet):
    """Give the samples names that say nothing."""
    X = pd.DataFrame(X).add_prefix("g").add_prefix("s", axis=0)
    labels = pd.DataFrame({"sample": X.index, "class": np.where(y, "a", "b"), **sheet})
    return genehive.read(X, labels=labels, label_column="class")


def patients(rng, count, genes):
    """Logarithms. Half of the variance among patients lies in five patterns that they share."""
    shared = rng.normal(size=(count, 5)) @ rng.normal(size=(5, genes)) / np.sqrt(5)
    varied = (shared + rng.normal(size=(count, genes))) * rng.lognormal(-0.7, 0.35, genes)
    return rng.normal(8, 2, genes) + varied


def replicates(rng, copies, r, genes):
    """``r`` is the correlation of two replicates; that of strangers is about 0.85 of it."""
    logs = patients(rng, 20, genes)
    noise = np.sqrt(logs.var(axis=1).mean() * (1 / r - 1))
    owners = rng.permutation(np.repeat(np.arange(20), copies))
    return cohort(logs[owners] + rng.normal(0, noise, (len(owners), genes)), owners % 2)


def replicates_of_few_genes(rng, copies, r, genes):
    """Here detection ends."""
    return replicates(rng, copies, r, genes)


def depth(rng, values, genes):
    """One class is sequenced 2 to 10 times deeper."""
    y = np.arange(SAMPLES) % 2
    depths = np.where(y, rng.uniform(2, 10), 1) * rng.lognormal(0, 0.3, SAMPLES)
    means = np.outer(depths, rng.lognormal(1, 2, genes)) * rng.gamma(10, 0.1, (SAMPLES, genes))
    counts = rng.poisson(means).astype(float)
    rates = counts / rng.lognormal(0.7, 0.7, genes)
    tpm = (1e6 * rates / rates.sum(axis=1, keepdims=True)).round(2)
    forms = {"counts": counts, "TPM": tpm, "logged counts": np.log2(1 + counts).round(3)}
    return cohort((forms | {"logged TPM": np.log2(1 + tpm).round(3)})[values], y)


def plates(rng, plates, aligned):
    """The ``aligned`` share of each class lies on plates of its own. The heading says nothing."""
    y = np.arange(SAMPLES) % 2
    side = np.where(rng.random(SAMPLES) < aligned, y, 1 - y)
    plate = 2 * rng.integers(plates // 2, size=SAMPLES) + side
    effects = rng.normal(0, rng.uniform(0.2, 0.8), (plates, 1000))
    return cohort(patients(rng, SAMPLES, 1000) + effects[plate], y, x7=[f"k{at}" for at in plate])


def gaps(rng, blank, genes):
    """One class has blanks, in up to a quarter of the genes."""
    logs, y = patients(rng, SAMPLES, genes), np.arange(SAMPLES) % 2
    order, count = logs.mean(axis=0).argsort(), int(genes * rng.uniform(0.05, 0.25))
    chosen = {"bright genes": order[-count:], "faint genes": order[:count]}
    lost = np.isin(np.arange(genes), chosen.get(blank, rng.permutation(genes)[:count]))
    logs[lost & (y[:, None] > 0) & (rng.random(logs.shape) < rng.uniform(0.5, 1))] = np.nan
    return cohort(logs, y)


KINDS = {
    replicates: {"copies": (2, 3, 5), "r": (0.8, 0.9, 0.99), "genes": (300, 2000)},
    replicates_of_few_genes: {"copies": (2, 3, 5), "r": (0.8, 0.9, 0.99), "genes": (50, 100)},
    depth: {"values": ("counts", "TPM", "logged counts", "logged TPM"), "genes": (50, 450, 20_000)},
    plates: {"plates": (2, 6), "aligned": (0.8, 0.9, 1.0)},
    gaps: {"blank": ("bright genes", "faint genes", "any genes"), "genes": (50, 1000)},
}


def run(make, setting, seed, method):
    dataset = make(np.random.default_rng([seed, *str(setting).encode()]), **setting)
    prepared, figures = validated(dataset, method)
    grouped = prepared.dataset.groups is not None
    held_out = (validated(dataset, method, False)[1] if grouped else figures)["held_out"]
    return setting | {
        "shown": signal_of(figures) == "shown",
        "confounded": signal_of(figures) == "confounded",
        "grouped": grouped,
        "unguarded": held_out["interval"][0] > held_out["chance"],
    }


def main():
    study = Study(__doc__, runs=180, method="hive", kinds=[make.__name__ for make in KINDS])
    totals = []
    for make, grid in KINDS.items():
        if make.__name__ not in study.kinds:
            continue
        settings = [dict(zip(grid, each, strict=True)) for each in product(*grid.values())]
        seeds = range(-(-study.runs // len(settings)))
        cases = study.size(product(settings, seeds), quick=[(settings[0], 0)])
        runs = pd.DataFrame([run(make, *case, study.method) for case in cases])
        by = [name for name in grid if name != "copies"]
        shares = runs.drop(columns=list(grid)).groupby([runs[name] for name in by], sort=False)
        study.show(
            make.__name__.replace("_", " ").capitalize(),
            shares.mean().assign(runs=shares.size()).reset_index(),
        )
        totals.append(
            {"kind": make.__name__, "runs": len(runs), **runs.iloc[:, len(grid) :].mean()}
        )
    study.show("In all", totals)


if __name__ == "__main__":
    main()
