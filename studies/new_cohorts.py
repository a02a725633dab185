"""Runs the original training and test sets through select and predict, under every method.

The data folder also holds NAME.split.csv (sample, split). Folders named example and knowledge
stand beside it, with Khan's five other samples and the two Affymetrix chip files.
"""

import tempfile
from dataclasses import replace

import numpy as np
import pandas as pd
from common import arguments, load, show

import genehive
from genehive.models.model import Model
from genehive.pipeline.fitting import fit
from genehive.registry import registry
from genehive.validation.plan import Plan

STUDIES = {
    "Singh": "singh_prostate",
    "Golub": "golub_leukemia",
    "MLL": "armstrong_mll",
    "Khan": "gems_srbct",
}
CHIPS = {"Singh": "u95", "Golub": "hu6800", "MLL": "u95"}
NEAR_COPY = "TEST-21"
FACTORS = (0.25, 0.5, 1, 2, 4)
INTENSITIES = (
    "alon_colon golub_leukemia gems_brain_tumor1 gems_srbct gems_dlbcl "
    "gems_prostate_tumor gordon_lung armstrong_mll"
).split()


def original_split(folder, name):
    data = load(folder, name)
    side = pd.read_csv(folder / f"{name}.split.csv", index_col=0)["split"].drop(
        NEAR_COPY, errors="ignore"
    )
    parts = (side.index[side == which] for which in ("train", "test"))
    return [genehive.Dataset(data.X.loc[rows], data.y.loc[rows]) for rows in parts]


def train(data, method, **options):
    with tempfile.TemporaryDirectory() as out:
        genehive.select(data, method, validate=False, track=False, out=out, **options)
        return genehive.load(out)


def outcomes(model, cohort):
    calls = model.call_cohort(cohort)[0]["call"]
    right, withheld = (calls == cohort.y).sum(), (calls == "").sum()
    return right, len(calls) - right - withheld, withheld


def tally(model, cohort):
    return " / ".join(map(str, outcomes(model, cohort)))


def umvmo_options(study, knowledge):
    """Without knowledge of a chip, as for Khan's clones, expression is the only view."""
    folder = knowledge.get(CHIPS.get(study))
    return {"knowledge": folder} if folder else {"options": {"search.views": "correlation"}}


def original_splits(folder, methods, knowledge=None, **options):
    splits = {study: original_split(folder, name) for study, name in STUDIES.items()}
    others = genehive.Dataset(
        pd.read_csv(folder.parent / "example" / "khan_non_srbct.csv.gz", index_col=0)
        .select_dtypes("number")
        .astype(float)
    )
    for method in methods:
        row = {"method": method}
        for study, (training, test) in splits.items():
            views = umvmo_options(study, knowledge) if method == "umvmo" else {}
            model = train(training, method, **options, **views)
            row[f"{study} ({len(test.y)})"] = tally(model, test)
        withheld = (model.call_cohort(others)[0]["call"] == "").sum()
        yield row | {"Khan's 5 others, withheld": withheld}


def across_platforms(folder, methods):
    """Train on Golub's Hu6800 arrays, and call the ALL and AML among Armstrong's U95A ones."""
    chips = folder.parent / "knowledge"
    golub = genehive.read(folder / "golub_leukemia.csv.gz", annotation=chips / "Hu6800.chip.gz")
    armstrong = genehive.read(
        folder / "armstrong_mll.csv.gz", classes="ALL,AML", annotation=chips / "HG_U95Av2.chip.gz"
    )
    shared = golub.symbols.index[golub.symbols.isin(armstrong.symbols.dropna())]
    golub = replace(golub, X=golub.X[shared], symbols=golub.symbols[shared])
    for method in methods:
        yield {"method": method, "Armstrong (52)": tally(train(golub, method), armstrong)}


def rescaled_panels(folder, name):
    """Call held-out samples from their ten panel genes alone, all multiplied by one factor."""
    method = genehive.compose(name, max_genes=10, panel_only=True)
    found = {(check, factor): np.zeros(3, int) for check in ("on", "off") for factor in FACTORS}
    for data in (load(folder, each) for each in INTENSITIES):
        for fold in Plan(repeats=1).split(data.training(), 0):
            seen = data.take_samples(np.isin(np.arange(len(data.X)), fold.train))
            model = Model.from_fit(fit(method, seen.training()), method, seen)
            models = {"on": model, "off": replace(model, panel_level=None)}
            X, y = data.X.iloc[fold.test][model.panel], data.y.iloc[fold.test]
            for (check, factor), counts in found.items():
                counts += outcomes(models[check], genehive.Dataset(X * factor, y))
    for check in ("on", "off"):
        yield {"method": name, "level check": check} | {
            f"x {factor}": " / ".join(map(str, found[check, factor])) for factor in FACTORS
        }


if __name__ == "__main__":
    parser = arguments(__doc__)
    parser.add_argument("--methods", help="A,B; by default all")
    for chip in ("u95", "hu6800"):
        parser.add_argument(f"--{chip}", help="this chip's folder from genehive knowledge")
    given = parser.parse_args()
    every = [spec.name for spec in registry().components("method")]
    methods = given.methods.split(",") if given.methods else every
    counts = "right / wrong / withheld"
    rows = original_splits(given.data, methods, knowledge=vars(given))
    show(f"Defaults: {counts}", list(rows))
    few = [method for method in ("hive", "mabc", "f-test") if method in methods]
    if few:
        show(f"--panel-only: {counts}", list(original_splits(given.data, few, panel_only=True)))
        show(f"Another platform: {counts}", list(across_platforms(given.data, few)))
        rows = [row for name in few if name != "mabc" for row in rescaled_panels(given.data, name)]
        show(f"Rescaled panels: {counts}", rows)
