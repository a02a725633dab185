"""Tune on shuffled labels: the best trial looks better than chance, and the headline must not.

python studies/tuning_chance.py DATA
"""

import tempfile
from dataclasses import replace

import numpy as np
from common import arguments, load, show

import genehive

SHUFFLES = 20


def tuned_on_noise(data, seed):
    y = data.y.sample(frac=1, random_state=seed).set_axis(data.y.index)
    with tempfile.TemporaryDirectory() as out:
        result = genehive.tune(
            replace(data, y=y),
            "f-test",
            space={"classifier": "svm,knn"},
            random_state=seed,
            out=out,
            jobs=1,
            track=False,
        )
    best = result.trial(result.record["best"])["values"][0]
    return best, result.held_out["balanced_accuracy"], result.verdict[0].startswith("No signal")


def row(folder, name):
    data = load(folder, name)
    best, headline, no_signal = np.array([tuned_on_noise(data, s) for s in range(SHUFFLES)]).T
    return {
        "data": name,
        "chance": 1 / len(data.classes),
        "best trial": best.mean(),
        "headline": headline.mean(),
        "its standard error": headline.std(ddof=1) / np.sqrt(SHUFFLES),
        "says no signal": f"{no_signal.sum():.0f} of {SHUFFLES}",
    }


if __name__ == "__main__":
    folder = arguments(__doc__).parse_args().data
    rows = [row(folder, name) for name in ("alon_colon", "gems_srbct")]
    show(f"Balanced accuracy over {SHUFFLES} shuffles, 30 trials each", rows)
