"""Whether a cut-off keeps its promise, and probabilities come true when a class is rare.

Simulated cohorts have 300 genes, six of them shifted in the positive class. Each model calls 2,000
fresh samples, and a withheld call counts as wrong.
"""

from itertools import pairwise, product

import numpy as np
from studies.common import Study

import genehive
from genehive.contracts import Training
from genehive.outcomes import Classes
from genehive.pipeline.fitting import fit

TARGET = 0.95
BINS = (0, 0.02, 0.2, 0.5, 0.9, 1.01)


def draw(rng, positives, negatives, shift):
    y = np.repeat([1, 0], [positives, negatives])
    X = rng.normal(size=(len(y), 300)) + shift * np.outer(y, np.arange(300) < 6)
    return Training(X, y, outcome=Classes(("healthy", "ill")))


def on_fresh_samples(method, runs, sizes, shift):
    for seed in range(runs):
        rng = np.random.default_rng(seed)
        fitted = fit(method, draw(rng, *sizes, shift), seed)
        fresh = draw(rng, *(2000 * size // sum(sizes) for size in sizes), shift)
        yield fresh.y, fitted.predict(fresh).answers


def promise(name, sizes, shift, runs):
    row = {"method": name, "positives": sizes[0], "negatives": sizes[1], "shift": shift}
    for rule, code in (("sensitivity", 1), ("specificity", 0)):
        method = genehive.compose(name, max_genes=10, **{rule: TARGET})
        answered = on_fresh_samples(method, runs, sizes, shift)
        row[rule] = np.mean([np.mean(each.calls[y == code] == code) for y, each in answered])
    return row


def reliability(shift, runs):
    answered = list(on_fresh_samples(genehive.compose(max_genes=10), runs, (15, 285), shift))
    truth = np.concatenate([y for y, _ in answered])
    stated = np.concatenate([each.scores[:, 1] for _, each in answered])
    for low, high in pairwise(BINS):
        if (rows := (stated >= low) & (stated < high)).any():
            yield {
                "shift": shift,
                "stated": stated[rows].mean(),
                "came true": truth[rows].mean(),
                "calls": rows.sum(),
            }


def main():
    study = Study(__doc__, runs=30)
    runs, shifts = study.size(study.runs, 2), study.size((0.4, 0.8, 1.5), (0.8,))
    cases = product(
        ("hive", "f-test"), study.size(((50, 50), (50, 200), (200, 200)), ((50, 50),)), shifts
    )
    study.show(f"Mean rate at a target of {TARGET}", [promise(*case, runs) for case in cases])
    rows = [row for shift in study.size((0.8, 1.5), (1.5,)) for row in reliability(shift, runs)]
    study.show("The default's probabilities for a class of 5 %", rows)


if __name__ == "__main__":
    main()
