"""Tuning on shuffled labels: the best trial looks better than chance, and the headline must not.

Each shuffle tunes `f-test`, with a choice of two classifiers, in 5 folds.
"""

import tempfile
from dataclasses import replace

import numpy as np
from studies.common import Study

import genehive


def tuned_on_noise(data, seed, trials, holdout):
    y = data.y.sample(frac=1, random_state=seed).set_axis(data.y.index)
    with tempfile.TemporaryDirectory() as out:
        result = genehive.tune(
            replace(data, y=y),
            "f-test",
            space={"classifier": "svm,knn"},
            trials=trials,
            holdout=holdout,
            repeats=1,
            random_state=seed,
            out=out,
            jobs=1,
            track=False,
        )
    best = result.trial(result.best)["values"][0]
    return best, result.held_out["balanced_accuracy"], result.verdict[0].startswith("No signal")


def row(data, holdout, shuffles, trials):
    found = [tuned_on_noise(data, seed, trials, holdout) for seed in range(shuffles)]
    best, headline, no_signal = np.array(found).T
    return {
        "judged on": "a quarter" if holdout else "every sample",
        "chance": 1 / len(data.classes),
        "best trial": best.mean(),
        "headline": headline.mean(),
        "its standard deviation": headline.std(ddof=1),
        "says no signal": f"{no_signal.sum():.0f} of {shuffles}",
    }


def main():
    study = Study(__doc__, set="alon_colon", shuffles=20, trials=12)
    data, sizes = study.load(study.set), study.size((study.shuffles, study.trials), (2, 1))
    study.show(
        f"Balanced accuracy on {study.set}", [row(data, each, *sizes) for each in (None, 0.25)]
    )


if __name__ == "__main__":
    main()
