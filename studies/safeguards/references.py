"""Adapting to a reference of one class, or of 90:10, with no labels.

A model is trained on half of a set. The other half becomes another laboratory's: each gene gets a
factor of its own, whose base-2 logarithm has the standard deviation shown, and the whole a factor
of 5. Cells give the percentage of the reference's main class that is miscalled, as a mean over
each class of each set and three splits, and how many references were refused or had over 40 %
miscalled. Matching means is what standardising within the cohort does.
"""

from dataclasses import replace

import numpy as np
from sklearn.model_selection import train_test_split
from studies.common import Study, made_up

import genehive
from genehive.models.adapting import adapt_predictor
from genehive.models.profile import evenly
from genehive.pipeline.fitting import fit

SETS = "gems_prostate_tumor golub_leukemia gordon_lung gems_dlbcl alon_colon armstrong_mll".split()
OFFSETS = (0, 0.5, 1)
FEWEST, BADLY = 12, 0.4


def references(y, rng):
    for code in np.unique(y):
        main, others = np.flatnonzero(y == code), rng.permutation(np.flatnonzero(y != code))
        if len(main) >= FEWEST:
            yield "one class", code, main
            yield "90:10", code, np.append(main, others[: round(len(main) / 9)])


def miscalled(cohort, seed):
    """Yield for each reference its kind, the offset, and each way's share of wrong calls."""
    rng, rows = np.random.default_rng(seed), np.arange(len(cohort.X))
    train, test = train_test_split(rows, test_size=0.5, stratify=cohort.y, random_state=seed)
    fitted = fit(genehive.compose(max_genes=10), cohort.take_samples(train))
    new = cohort.take_samples(test).take_genes(fitted.reads)
    plain = replace(fitted.predictor, check=None)
    for offset in OFFSETS:
        X = 5 * new.X * 2 ** rng.normal(0, offset, new.X.shape[1])
        for kind, code, rows in references(new.y, rng):
            # Made-up labels in the training shares make the adaptation assume those.
            as_trained = np.sort(cohort.y[train])[evenly(len(train), len(rows))]
            assumed = adapt_predictor(fitted.predictor, X[rows], np.resize(as_trained, len(rows)))
            ways = {"unadapted": plain, "matching means": assumed}
            try:
                ways["adapt"] = adapt_predictor(fitted.predictor, X[rows])
            except genehive.InputError:
                ways["adapt"] = None
            main = X[rows[new.y[rows] == code]]
            for way, predictor in ways.items():
                wrong = predictor and np.mean(predictor.predict(main).answers.calls != code)
                yield kind, offset, way, np.nan if wrong is None else wrong


if __name__ == "__main__":
    study, found = Study(__doc__), {}
    for name in study.size(SETS, SETS[:1]):
        cohort = (made_up(60) if study.quick else study.load(name)).training()
        for seed in range(study.size(3, 1)):
            for kind, offset, way, wrong in miscalled(cohort, seed):
                found.setdefault((kind, offset), {}).setdefault(way, []).append(wrong)
    rows = [
        {"reference": kind, "offset": offset, "references": len(ways["adapt"])}
        | {way: 100 * np.nanmean(wrong) for way, wrong in ways.items()}
        | {
            "refused": np.isnan(ways["adapt"]).sum(),
            "over 40 %": np.sum(np.array(ways["adapt"]) > BADLY),
        }
        for (kind, offset), ways in sorted(found.items())
    ]
    study.show("Miscalled, %", rows)
