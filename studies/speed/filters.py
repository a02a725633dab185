"""The filters beside their peers, and MFSAC's clustering beside a plain NumPy transcription.

The slow peers need skrebate and mrmr_selection, take minutes, and run once each.
"""

import runpy
import time
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.feature_selection import f_classif, mutual_info_classif, r_regression
from studies.common import Study, cpu_seconds
from studies.papers.filter_protocols import standardised, study_samples

from genehive.contracts import Training
from genehive.pipeline.fitting import one_thread
from genehive.pipeline.prefiltering import best_first, gene_scores, run_prefilters
from genehive.pipeline.stages import named_stage
from genehive_plugins.classifiers.mfsac import FILTERS
from genehive_plugins.classifiers.mfsac.clustering import Clusterer

TRANSCRIPTION = Path(__file__).parents[2] / "tests/plugins/classifiers/mfsac_transcription.py"


def wide_cohort(study):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, study.size(20_000, 200))), np.arange(100) % 2
    X[:, :200] += y[:, None] * rng.random(200)
    return Training(X, y)


def scorer(training, name, **options):
    return partial(gene_scores, named_stage("prefilter", name, options), training)


def selector(training, name, **options):
    return partial(run_prefilters, [named_stage("prefilter", name, options)], training)


def once(work):
    started = time.process_time()
    return work(), time.process_time() - started


def row(name, ours, peer_name, answer, seconds):
    own = cpu_seconds(ours, repeats=5)
    return {
        "filter": name,
        "ms": 1e3 * own,
        "peer": peer_name,
        "peer, ms": 1e3 * seconds,
        "ratio": seconds / own,
        "same answer": "other statistic" if answer is None else np.allclose(ours(), answer),
    }


def filters(study):
    training = wide_cohort(study)
    X, y = training.X, training.y
    anova = "f_classif", lambda: f_classif(X, y)[0]
    peers = {
        "f-test": anova,
        "kruskal": ("scipy kruskal", lambda: stats.kruskal(X[y == 0], X[y == 1])[0]),
        "t-test": (
            "scipy ttest_ind",
            lambda: abs(stats.ttest_ind(X[y == 0], X[y == 1], equal_var=False)[0]),
        ),
        "pearson": ("r_regression", lambda: abs(r_regression(X, y))),
    }
    rows = [
        row(name, scorer(training, name), peer_name, peer(), cpu_seconds(peer, repeats=5))
        for name, (peer_name, peer) in peers.items()
    ]
    bar = cpu_seconds(anova[1], repeats=5)
    rows += [
        row(name, scorer(training, name), "f_classif", None, bar)
        for name in ("snr", "chi2", "mutual-info")
    ]
    study.show("Univariate filters on 100 x 20,000", rows)
    others = ("union", "mrmr", "fcbf", "cfs", "mfsac")
    times = {name: 1e3 * cpu_seconds(selector(training, name)) for name in others}
    study.show("The other prefilters at their defaults, ms", [times])


def peers(study):
    from mrmr import mrmr_classif
    from skrebate import ReliefF

    training = wide_cohort(study)
    X, y = training.X, training.y
    information = scorer(training, "mutual-info")

    def on_levels():
        z = stats.zscore(X)
        levels = (z > 0.5).astype(int) - (z < -0.5)
        return mutual_info_classif(levels, y, discrete_features=True) / np.log(2)

    def relief():
        return ReliefF(n_neighbors=10).fit(X, y).feature_importances_

    def greedy():
        return mrmr_classif(pd.DataFrame(X), pd.Series(y), K=10, n_jobs=1, show_progress=False)

    continuous = once(partial(mutual_info_classif, X, y, random_state=0))[1]
    chosen, seconds = once(greedy)
    ten = partial(selector, training, "mrmr", count=10)
    rows = [
        row("mutual-info", information, "mutual_info_classif", None, continuous),
        row("mutual-info", information, "the same, on our levels", *once(on_levels)),
        row("relieff", scorer(training, "relieff"), "skrebate", *once(relief)),
        row("mrmr, fcq, 10 genes", ten(scheme="fcq"), "mrmr_selection", chosen, seconds),
        row("mrmr, mid, 10 genes", ten(scheme="mid"), "mrmr_selection", None, seconds),
    ]
    study.show("Against slow peers on 100 x 20,000, which run once", rows)


def clustering(study):
    paper, rows = runpy.run_path(str(TRANSCRIPTION)), []
    options = {"t-test": {"form": "zhou-wang"}, "relieff": {"n_neighbors": 3}}
    cases = {"Colon": (100, 500, 1500), "SRBCT": (200,), "Lung": (200,)}
    for data, sizes in study.size(cases, {"Colon": (20,)}).items():
        training = standardised(study_samples(study, data))
        training = training.take_samples(training.y.argsort(kind="stable"))
        y = training.y
        clusterer = Clusterer(y, np.ones(len(y)))
        scores = paper["Filters"](y, np.arange(len(y))).by_name()
        for top in sizes:
            ours, plain, same = {}, {}, True
            for name in FILTERS:
                X = training.X[
                    :, best_first(scorer(training, name, **options.get(name, {}))())[:top]
                ]
                transcribed = partial(paper["cluster"], X, scores[name])
                expected = [members for _, members in transcribed()]
                same &= paper["members_of"](clusterer(X, name)) == expected
                ours[name] = cpu_seconds(partial(clusterer, X, name), repeats=5)
                plain[name] = cpu_seconds(transcribed, warm_up=False)
            ratios = [plain[name] / ours[name] for name in FILTERS]
            rows.append(
                {
                    "data": data,
                    "P": top,
                    "ms": 1e3 * sum(ours.values()),
                    "NumPy, ms": 1e3 * sum(plain.values()),
                    "ratio": sum(plain.values()) / sum(ours.values()),
                    "by filter": f"{min(ratios):.0f}-{max(ratios):.0f}",
                    "same clusters": same,
                }
            )
    study.show("Clustering, summed over the seven filters", rows)


def main():
    study = Study(__doc__)
    with one_thread():
        filters(study)
        clustering(study)
        if not study.quick and find_spec("skrebate") and find_spec("mrmr"):
            peers(study)


if __name__ == "__main__":
    main()
