"""The speed of survival: for each candidate panel, and for a default run.

Candidates are random panels, on five folds, with no ridge and Efron's ties on both sides. A default
run is a whole `select` with its report, beside one that takes the same samples' events as classes.
"""

from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from sklearn.model_selection import cross_val_score
from sksurv.linear_model import CoxPHSurvivalAnalysis
from sksurv.util import Surv
from studies.accuracy.survival import made_up_follow_up
from studies.common import Study, cpu_seconds

import genehive
from genehive.pipeline.fitting import one_thread
from genehive.pipeline.folds import make_folds


def candidates(samples, size, count):
    data, rng = made_up_follow_up(samples, 300), np.random.default_rng(0)
    panels = [tuple(sorted(rng.choice(300, size, replace=False).tolist())) for _ in range(count)]
    y = Surv.from_arrays(data.y["event"], data.y["time"])
    model, splits = CoxPHSurvivalAnalysis(ties="efron"), make_folds(5, data.strata).splits
    few = panels[: 1 + count // 500]
    theirs = cpu_seconds(
        lambda: [cross_val_score(model, data.X[:, each], y, cv=splits) for each in few]
    ) / len(few)
    row = {"samples": samples, "genes": size, "scikit-survival, µs": 1e6 * theirs}
    for name in ("concordance", "prognosis"):
        method = genehive.compose(outcome="survival", fitness=name, options={"classifier.ridge": 0})
        score = method.fitness.build(data, method.classifier).score
        ours = cpu_seconds(lambda score=score: score(panels)) / count
        row |= {f"{name}, µs": 1e6 * ours, f"{name}, ratio": theirs / ours}
    return row


def runs(samples, genes, repeats):
    data = made_up_follow_up(samples, genes)
    X = pd.DataFrame(data.X).add_prefix("g").add_prefix("s", axis=0)
    sheet = pd.DataFrame({"time": data.y["time"], "event": 1 * data.y["event"]}, X.index)
    survival = genehive.read(X, labels=sheet, time_column="time", event_column="event")
    classes = genehive.read(X, labels=sheet["event"].map({0: "a", 1: "b"}).rename("class"))

    def run(dataset):
        with TemporaryDirectory() as folder:
            genehive.select(dataset, out=f"{folder}/run", track=False, jobs=1)

    ours, theirs = (
        cpu_seconds(lambda each=each: run(each), repeats) for each in (survival, classes)
    )
    return {
        "samples": samples,
        "genes": genes,
        "survival, s": ours,
        "classes, s": theirs,
        "ratio": ours / theirs,
    }


def main():
    study = Study(__doc__)
    shapes = study.size([(100, 10), (200, 3), (200, 10), (200, 30), (1000, 10)], [(40, 2)])
    with one_thread():
        study.show(
            "For each candidate", [candidates(*shape, study.size(2000, 5)) for shape in shapes]
        )
        shapes = study.size([(100, 1000), (200, 10_000), (1000, 20_000)], [(60, 40)])
        study.show("A default run", [runs(*shape, study.size(3, 1)) for shape in shapes])


if __name__ == "__main__":
    main()
