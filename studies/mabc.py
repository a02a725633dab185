"""The mABC paper's results on the GEMS data sets, with held-out accuracy beside them.

python studies/mabc.py DATA              # three settings, eight data sets
python studies/mabc.py DATA --readings   # the choices that the paper leaves open
"""

import numpy as np
from common import arguments, load, show

import genehive
from genehive.pipeline.fitting import fit
from genehive.validation.estimate import held_out_accuracy
from genehive.validation.outer import run_fold
from genehive.validation.plan import Plan

GEMS = "srbct dlbcl prostate_tumor leukemia1 leukemia2 brain_tumor1 brain_tumor2 9_tumors".split()
READINGS = {
    "as shipped": {},
    "start_genes=20": {"search.start_genes": 20},
    "scouting=inverse-sigmoid": {"search.scouting": "inverse-sigmoid"},
    "communication=union": {"search.communication": "union"},
    "communication_level=tmax": {"search.communication_level": "tmax"},
    "removal_rate=0.5": {"search.removal_rate": 0.5},
}


def searches(method, training, seeds):
    fits = [fit(method, training, seed) for seed in range(seeds)]
    accuracies = np.array([each.search.accuracy for each in fits])
    sizes = np.array([len(each.panel) for each in fits])
    return {
        "runs at 100 %": f"{(accuracies == 1).sum()} of {seeds}",
        "search accuracy, %": f"{100 * accuracies.mean():.1f}",
        "genes": f"{sizes.mean():.1f} ({sizes.min()}-{sizes.max()})",
    }


def held_out(method, training):
    folds = Plan(repeats=1).split(training, 0)
    results = [run_fold(method, training, fold, controls=False) for fold in folds]
    right = np.concatenate([result.calls == training.y[result.fold.test] for result in results])
    return {
        "held-out accuracy, %": 100 * right.mean(),
        "balanced, %": 100 * held_out_accuracy(results, training.y),
    }


def compare_readings(folder, seeds):
    for name in ("srbct", "9_tumors"):
        training = load(folder, f"gems_{name}").training()
        rows = [
            {
                "reading": label,
                **searches(genehive.compose("mabc", options=options), training, seeds),
            }
            for label, options in READINGS.items()
        ]
        show(name, rows)


def reproduce(folder, seeds, settings, options):
    for setting in settings:
        method, rows = genehive.compose(setting, options=options), []
        for name in GEMS:
            training = load(folder, f"gems_{name}").training()
            rows.append(
                {"data": name} | searches(method, training, seeds) | held_out(method, training)
            )
        show(setting, rows)


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--readings", action="store_true")
    parser.add_argument("--seeds", type=int, default=15)
    parser.add_argument("--settings", nargs="+", default=["mabc", "mabc-2", "mabc-3"])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    given = parser.parse_args()
    if given.readings:
        compare_readings(given.data, given.seeds)
    else:
        reproduce(
            given.data, given.seeds, given.settings, dict(pair.split("=") for pair in given.set)
        )
