"""The mABC paper's comparison of searches, at equal evaluations and with held-out accuracy.

Every search runs in mABC's pipeline. Each seed takes one split of a repeated five-fold
cross-validation, the same for all searches: it searches four fifths of the samples, which gives
the optimistic score that the paper reports, and is then tested on the other fifth.
"""

import time

import numpy as np
import pandas as pd
from scipy.stats import wilcoxon
from sklearn.metrics import balanced_accuracy_score
from studies.common import Study

from genehive import compose
from genehive.pipeline.fitting import fit
from genehive.pipeline.folds import stratified_splits

SEARCHES = ("mabc", "abc", "ga", "aco", "random")
SETS = ("gems_9_tumors", "gems_brain_tumor1", "gems_dlbcl")


def method_for(search, candidates):
    # Each search's own end is put out of reach, so that all stop at the same count.
    endless = {} if search == "mabc" else {"search.candidates": 2 * candidates}
    return compose("mabc", search=search, options=endless, max_evaluations=candidates)


def run(method, cohort, train, test, seed):
    started = time.process_time()
    fitted = fit(method, cohort.take_samples(train), seed, checked=False)
    seconds = time.process_time() - started
    return {
        "candidates": fitted.search.candidates,
        "fitness": fitted.search.score,
        "inner": 100 * fitted.search.accuracy,
        "genes": len(fitted.panel),
        "seconds": seconds,
        "calls": fitted.predict(cohort.take_samples(test)).answers.calls,
    }


def compare(cohort, candidates, repeats):
    rng = np.random.default_rng(0)
    splits = [split for _ in range(repeats) for split in stratified_splits(5, cohort.y, None, rng)]
    truth = np.concatenate([cohort.y[test] for _, test in splits])
    rows, paper = [], None
    for search in SEARCHES:
        method = method_for(search, candidates)
        runs = pd.DataFrame(run(method, cohort, *split, seed) for seed, split in enumerate(splits))
        paper = runs if paper is None else paper
        gaps = runs.fitness - paper.fitness
        calls = np.concatenate(runs.calls)
        by_repeat = 100 * (calls == truth).reshape(repeats, -1).mean(axis=1)
        rows.append(
            {
                "search": search,
                "candidates": int(runs.candidates.min()),
                "search accuracy, %": f"{runs.inner.mean():.1f} ± {runs.inner.std():.1f}",
                "genes": f"{runs.genes.mean():.1f} ± {runs.genes.std():.1f}",
                "fitter, less fit than mabc": f"{(gaps > 0).sum()}, {(gaps < 0).sum()}",
                "p": f"{wilcoxon(gaps).pvalue:.2g}" if gaps.any() else "",
                "held-out accuracy, %": f"{by_repeat.mean():.1f} "
                f"({by_repeat.min():.0f}-{by_repeat.max():.0f})",
                "held-out balanced, %": f"{100 * balanced_accuracy_score(truth, calls):.1f}",
                "seconds": runs.seconds.median(),
            }
        )
    return rows


def main():
    study = Study(__doc__, sets=list(SETS), candidates=40_000, repeats=3)
    size = study.size((study.candidates, study.repeats), (300, 1))
    for name in study.size(study.sets, study.sets[:1]):
        study.show(name, compare(study.load(name).training(), *size))


if __name__ == "__main__":
    main()
