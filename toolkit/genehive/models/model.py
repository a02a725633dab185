"""A fitted method that calls new samples, each by itself."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
import pandas as pd

from genehive.contracts import Bools, Floats, Ints
from genehive.dataset import Dataset
from genehive.errors import InputError, listing
from genehive.files import write_csv
from genehive.models.alignment import Aligned, align, symbols_of
from genehive.models.coefficients import coefficient_table
from genehive.models.evaluation import Evaluation, evaluate, fingerprints
from genehive.models.panel_checks import PanelLevel, PanelRange
from genehive.models.rules import RULES, Rule
from genehive.models.screening import FEWEST_KNOWN, Reference, Scale
from genehive.models.steps import Step, apply_steps, cut_to_panel, split_steps
from genehive.models.storage import RECORD_FILE, read_records, write_records
from genehive.options import split_names
from genehive.reading import as_dataset
from genehive.values.kinds import describe_scale

if TYPE_CHECKING:
    from genehive.method import Method
    from genehive.pipeline.fitting import Fit

# Beyond this, squares overflow; no assay comes near it.
_LARGEST_VALUE = 1e100
# In training ranges. A sample between the two may be called, if the marker genes agree.
_FAR, _FARTHEST = 1.0, 4.0


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """Open one with ``genehive.load``. Its fields are the stored format.

    A sample goes through ``sample_steps``, which read all the ``genes``; is screened against the
    ``reference``; and has its panel put through ``gene_steps`` and the ``classifier``.

    Parameters
    ----------
    symbols
        For each of ``genes``, its symbol or nothing.
    input_scale
        Of the screened genes before the sample steps, where those would hide a change of scale.
    screened
        The positions in ``genes`` of those that the reference covers. The panel comes first.
    classifier
        A rule, or an outside estimator.
    fingerprints
        Of the training samples, so that scoring them again is not taken for a test.
    panel_level
        Judges the scale of a sample that the reference cannot.
    hedge
        How far probabilities are moved toward even odds, since validation found them too sure.
    """

    method: str
    classes: tuple[str, ...]
    positive_class: str | None
    genes: tuple[str, ...]
    symbols: tuple[str, ...]
    input_scale: Scale | None
    sample_steps: tuple[Step, ...]
    screened: Ints
    reference: Reference | None
    panel_range: PanelRange
    gene_steps: tuple[Step, ...]
    classifier: Any
    fingerprints: Ints
    panel_level: PanelLevel | None = None
    hedge: float = 0.0

    @classmethod
    def from_fit(cls, fit: Fit, method: Method, dataset: Dataset, hedge: float = 0.0) -> Model:
        """Keep what predicting needs of a fit on the whole of ``dataset``."""
        from genehive.models.freezing import freeze

        training = dataset.training()
        steps = tuple(Step(stage.name, transform) for stage, transform in fit.steps)
        sample_steps, gene_steps, X = split_steps(steps, training.X, fit.panel)
        screened, reference = fit.panel, None
        if not method.panel_only:
            screened, reference = Reference.fit(X, training.labels, fit.panel)
        # Depth is expected to vary, and log-cpm is validated on that.
        hides_scale = reference and sample_steps and sample_steps[0].name != "log-cpm"
        input_scale = Scale.fit(training.X[:, screened]) if hides_scale else None
        if (narrow := cut_to_panel(sample_steps, training.X, screened)) is None:
            columns = np.arange(X.shape[1])
        else:
            sample_steps, columns, screened = narrow, screened, np.arange(len(screened))
        genes, symbols = tuple(training.genes[columns].tolist()), symbols_of(dataset)
        features = apply_steps(gene_steps, X[:, fit.panel])
        return cls(
            method.name,
            tuple(dataset.classes),
            dataset.positive_class,
            genes,
            tuple(symbols.get(gene, "") for gene in genes),
            input_scale,
            sample_steps,
            screened,
            reference,
            PanelRange.fit(X[:, fit.panel]),
            gene_steps,
            freeze(fit.classifier, features, training.labels) or fit.classifier,
            np.sort(fingerprints(dataset.X, training.genes[fit.panel].tolist())),
            PanelLevel.fit(X[:, fit.panel], training.labels, describe_scale(X) == "log"),
            hedge,
        )

    @property
    def panel(self) -> list[str]:
        """The genes that the classifier reads."""
        return [self.genes[column] for column in self._panel_columns]

    @property
    def required_genes(self) -> list[str]:
        """The panel, then the genes that normalise a sample and check its scale."""
        return list(dict.fromkeys([*self.panel, *self.genes]))

    @property
    def coefficients(self) -> pd.DataFrame | None:
        """A linear model's weights: a row for each gene, and one for the intercept."""
        limits = self.panel_range
        probes = limits.lower + np.outer([0, 1, 0.3, -1, 2], limits.upper - limits.lower)
        symbols = [self.symbols[column] for column in self._panel_columns]
        genes = pd.DataFrame({"gene": self.panel, "symbol": symbols})
        features = apply_steps(self.gene_steps, probes)
        return coefficient_table(self.classifier, self.classes, genes, probes, features)

    def predict(self, data: Any, **read_options: Any) -> pd.DataFrame:
        """Call each sample of a frame, a file or a ``Dataset``. Genes are found by name.

        Returns
        -------
        A row for each sample: ``call``, ``reason``, then a probability or a score for each class.
        A withheld call is empty, and only it has a reason. Samples that were normalised or had
        gaps filled are named in warnings.
        """
        calls, notes = self.call_cohort(self.read_cohort(data, **read_options))
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return calls

    def score(self, data: Any, **read_options: Any) -> Evaluation:
        """Call a labelled cohort, and measure the calls. A withheld one counts as wrong."""
        cohort = self.read_cohort(data, **read_options)
        return evaluate(self, cohort, self.predict(cohort))

    def read_cohort(self, data: Any, **read_options: Any) -> Dataset:
        """Read new samples, with the options of ``genehive.read``."""
        return as_dataset(data, known_genes=self.genes, **read_options)

    def call_cohort(self, cohort: Dataset) -> tuple[pd.DataFrame, list[str]]:
        """Return what ``predict`` does, and its warnings as sentences."""
        symbols = {gene: name for gene, name in zip(self.genes, self.symbols, strict=True) if name}
        aligned = align(self.genes, symbols, cohort)
        notes = self._check_genes(aligned, symbols)
        gaps = np.isnan(aligned.X[:, self._panel_columns])
        codes, scores, reasons, normalised = self._call(aligned, gaps.mean(axis=1) > 0.5)
        called, samples = reasons == "", cohort.X.index
        if self.hedge:
            scores += self.hedge * (1 / len(self.classes) - scores)
        scores[~called] = np.nan

        if (normalised & called).any():
            notes.append(
                "These samples were on another scale, and were normalised to the training "
                f"data: {listing(samples[normalised & called])}."
            )
        if gaps[called].any():
            genes = listing(np.array(self.panel)[gaps[called].any(axis=0)])
            notes.append(
                f"Missing values of {genes} were filled in from the training data in these "
                f"samples: {listing(samples[gaps.any(axis=1) & called])}."
            )
        calls = np.where(called, np.array(self.classes)[codes], "")
        columns = {"call": calls.tolist(), "reason": reasons.tolist()}
        columns |= dict(zip(self._score_names, scores.T, strict=True))
        return pd.DataFrame(columns, samples.rename("sample")), notes

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model to a new folder, with tables of its genes and any coefficients."""
        path = Path(folder)
        path.mkdir(parents=True)
        write_records(self, path, _STORED_TYPES)
        genes = pd.DataFrame({"gene": self.genes, "symbol": self.symbols, "use": "normalisation"})
        genes.loc[self._panel_columns, "use"] = "panel"
        write_csv(genes.sort_values("use", ascending=False, kind="stable"), path / "genes.csv")
        if (coefficients := self.coefficients) is not None:
            write_csv(coefficients, path / "coefficients.csv")

    def __repr__(self) -> str:
        return f"<{self.method} model of {listing(self.classes)}; panel: {listing(self.panel)}>"

    @property
    def _panel_columns(self) -> Ints:
        return self.screened[: len(self.panel_range.lower)]

    @property
    def _score_names(self) -> list[str]:
        by_default = hasattr(self.classifier, "predict_proba")
        probable = getattr(self.classifier, "gives_probabilities", by_default)
        return [f"{'probability' if probable else 'score'}_{name}" for name in self.classes]

    def _call(self, aligned: Aligned, mostly_gaps: Bools) -> tuple[Ints, Floats, Any, Bools]:
        """Return calls, scores, the reasons to withhold them, and which samples were normalised.

        The aligned values are used up.
        """
        X = aligned.X.clip(-_LARGEST_VALUE, _LARGEST_VALUE, out=aligned.X)
        given = X.take(self.screened, axis=1)
        X = apply_steps(self.sample_steps, X, overwrite=True).take(self.screened, axis=1)
        reasons, normalised = np.full(len(X), "", object), np.zeros(len(X), bool)
        checked = np.zeros(len(X), bool)
        if reference := self.reference:
            checked = (~np.isnan(X)).sum(axis=1) >= FEWEST_KNOWN
            for row in np.flatnonzero(checked):
                found = reference.scale.screen(X[row], aligned.by_symbol)
                X[row], normalised[row], reasons[row] = found
        if self.input_scale:
            normalised |= [self.input_scale.differs(sample) for sample in given]
        panel = np.ascontiguousarray(X[:, : len(self._panel_columns)])
        distances = self.panel_range.distances(panel)
        too_far = distances > np.where(checked, _FARTHEST, _FAR)
        for reason, applies in (
            ("most of the panel's values are missing", mostly_gaps),
            ("the panel's values are far outside the training range", too_far),
            (
                "the panel's values are far lower than in training",
                self.panel_range.too_faint(panel),
            ),
        ):
            reasons[applies & (reasons == "")] = reason

        codes, scores = np.zeros(len(X), np.int64), np.full((len(X), len(self.classes)), np.nan)
        if (sound := reasons == "").any():
            codes[sound], scores[sound] = self._classify(panel[sound])
        # Validation says nothing about calls on such samples, so each needs a second opinion.
        for row in np.flatnonzero(sound & (normalised | (distances > _FAR))):
            if reference and reference.second_opinion(X[row]) != codes[row]:
                doubt = "on another scale" if normalised[row] else "outside the training range"
                reasons[row] = f"{doubt}, and its panel and marker genes disagree"
        for row in np.flatnonzero(sound & ~checked):
            if self.panel_level and self.panel_level.contradicts(panel[row], codes[row]):
                reasons[row] = "the panel seems to be on another scale, which may decide the call"
        return codes, scores, reasons, normalised

    def _classify(self, panel: Floats) -> tuple[Ints, Floats]:
        features = apply_steps(self.gene_steps, panel)
        if isinstance(self.classifier, Rule):
            return self.classifier.predict(features), self.classifier.scores(features)
        from genehive.pipeline.classifying import class_scores

        scores = class_scores(self.classifier, features, len(self.classes))
        return self.classifier.predict(features), scores

    def _check_genes(self, aligned: Aligned, symbols: dict[str, str]) -> list[str]:
        """Refuse a cohort that lacks too many genes, and describe how the rest were found."""
        found = aligned.found
        if lost := [self.genes[column] for column in self._panel_columns if not found[column]]:
            names = (f"{gene} ({symbols[gene]})" if gene in symbols else gene for gene in lost)
            remedy = "Add them, or select again with --exclude."
            if not found.any():
                remedy = "On another platform, give select and predict each their --annotation."
            raise InputError(
                f"The data lack {len(lost)} of the {len(self.panel)} panel genes: "
                f"{listing(names, most=30)}. {remedy}"
            )
        have = f"{found.sum():,} of the model's {len(found):,} genes"
        if self.sample_steps and found.mean() < (0.25 if aligned.by_symbol else 0.5):
            raise InputError(
                f"The data have {have}, too few to normalise by. Give the genes in the model's "
                "genes.csv, or select again with --panel-only."
            )
        notes = [f"The names differ, so {have} were matched by symbol."] * aligned.by_symbol
        if self.reference and found[self.screened].sum() < FEWEST_KNOWN:
            notes.append(f"The data have {have}, so scale was checked on the panel alone.")
        elif not (found.all() or notes):
            notes.append(f"The data have {have}; those were used to normalise.")
        return notes


_STORED_TYPES = (Model, Reference, Scale, PanelRange, PanelLevel, *RULES)


def load(run_dir: str | os.PathLike[str], *, trust: str | Sequence[str] = ()) -> Model:
    """Open the model of a run folder, or a model's own folder. No code in it is run.

    Parameters
    ----------
    trust
        Types in an outside estimator that skops does not vouch for, and you do.
    """
    path = Path(run_dir).expanduser()
    folder = path if os.path.isfile(path / RECORD_FILE) else path / "model"
    if not os.path.isfile(folder / RECORD_FILE):
        raise InputError(
            f"There is no model in {path}. Give a folder that genehive select wrote from "
            "labelled samples."
        )
    try:
        model = read_records(folder, _STORED_TYPES, split_names(trust))
        # Trial calls, so that damage shows here and is not blamed on the user's data.
        model._classify(model.panel_range.lower[None])
        model.call_cohort(Dataset(pd.DataFrame(np.ones((1, len(model.genes))), None, model.genes)))
    except InputError:
        raise
    except (
        *(AttributeError, LookupError, RecursionError, TypeError, ValueError),
        *(BadZipFile, EOFError, OSError, ZlibError),
    ) as error:
        raise InputError(
            f"The model in {folder} is damaged ({error}). Restore it, or run select again."
        ) from error
    return model
