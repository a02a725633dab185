"""A fitted method that calls new samples, each by itself."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from zipfile import BadZipFile
from zlib import error as ZlibError

import numpy as np
import pandas as pd

from genehive.contracts import Ints
from genehive.dataset import Dataset
from genehive.errors import InputError, listing
from genehive.files import new_folder, write_csv
from genehive.models.alignment import Aligned, align, symbols_of
from genehive.models.coefficients import coefficient_table
from genehive.models.evaluation import Evaluation, evaluate, fingerprints
from genehive.models.predictor import Predictor
from genehive.models.screening import FEWEST_KNOWN
from genehive.models.storage import RECORD_FILE, read_model, write_model
from genehive.options import split_names
from genehive.reading import as_dataset
from genehive.values import Values


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """A predictor with the names of its genes. Open one with ``genehive.load``.

    Parameters
    ----------
    genes, symbols
        Each column that the predictor reads, and its symbol or nothing.
    values
        What the training values were, if that is on record.
    fingerprints
        Of the training samples, so that scoring them again is not taken for a test.
    """

    method: str
    predictor: Predictor
    genes: tuple[str, ...]
    symbols: tuple[str, ...]
    values: Values | None
    fingerprints: Ints

    @classmethod
    def named(cls, predictor: Predictor, columns: Ints, method: str, dataset: Dataset) -> Model:
        """Name a predictor that was fitted on all of ``dataset``, and reads these columns."""
        genes, symbols = tuple(dataset.X.columns[columns]), symbols_of(dataset)
        return cls(
            method=method,
            predictor=predictor,
            genes=genes,
            symbols=tuple(symbols.get(gene, "") for gene in genes),
            values=dataset.values,
            fingerprints=np.sort(fingerprints(dataset.X, [genes[at] for at in predictor.panel])),
        )

    @property
    def classes(self) -> tuple[str, ...]:
        return self.predictor.outcome.call_names

    @property
    def positive_class(self) -> str | None:
        return self.predictor.outcome.to_dict().get("positive")

    @property
    def panel(self) -> list[str]:
        """The genes that the classifier reads."""
        return [self.genes[column] for column in self.predictor.panel]

    @property
    def required_genes(self) -> list[str]:
        """The panel, then the genes that normalise a sample and check its scale."""
        return list(dict.fromkeys([*self.panel, *self.genes]))

    @property
    def coefficients(self) -> pd.DataFrame | None:
        """A linear model's weights: a row for each gene, and one for the intercept."""
        predictor, probes = self.predictor, np.outer([0, 1, 0.3, -1, 2], np.ones(len(self.panel)))
        if check := predictor.check:
            limits = check.panel_range
            probes = limits.lower + probes * (limits.upper - limits.lower)
        symbols = [self.symbols[column] for column in predictor.panel]
        return coefficient_table(
            predictor, pd.DataFrame({"gene": self.panel, "symbol": symbols}), probes
        )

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
        return self.evaluate(cohort, self.predict(cohort))

    def evaluate(self, cohort: Dataset, calls: pd.DataFrame) -> Evaluation:
        """Measure what ``predict`` returned for this cohort."""
        seen = np.isin(fingerprints(cohort.X, self.panel), self.fingerprints)
        return evaluate(self.predictor.outcome, cohort, calls, seen)

    def read_cohort(self, data: Any, **read_options: Any) -> Dataset:
        """Read new samples, with the options of ``genehive.read``."""
        return as_dataset(data, known_genes=self.genes, **read_options)

    def call_cohort(self, cohort: Dataset) -> tuple[pd.DataFrame, list[str]]:
        """Return what ``predict`` does, and its warnings as sentences."""
        symbols = {gene: name for gene, name in zip(self.genes, self.symbols, strict=True) if name}
        aligned = align(self.genes, symbols, cohort)
        notes = self._check_genes(aligned, symbols)
        gaps = np.isnan(aligned.X[:, self.predictor.panel])
        answers, reasons, normalised = self.predictor.predict(
            aligned.X, other_platform=aligned.by_symbol
        )
        called, samples = reasons == "", cohort.X.index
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
        columns = self.predictor.outcome.answer_columns(answers)
        columns = {"call": columns.pop("call"), "reason": reasons.tolist(), **columns}
        return pd.DataFrame(columns, samples.rename("sample")), notes

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model to a new folder, with tables of its genes and any coefficients."""
        genes = pd.DataFrame({"gene": self.genes, "symbol": self.symbols, "use": "normalisation"})
        genes.loc[self.predictor.panel, "use"] = "panel"
        with new_folder(Path(folder)) as path:
            write_model(vars(self), path)
            write_csv(genes.sort_values("use", ascending=False, kind="stable"), path / "genes.csv")
            if (coefficients := self.coefficients) is not None:
                write_csv(coefficients, path / "coefficients.csv")

    def __repr__(self) -> str:
        return f"<{self.method} model of {listing(self.classes)}; panel: {listing(self.panel)}>"

    def _check_genes(self, aligned: Aligned, symbols: dict[str, str]) -> list[str]:
        """Refuse a cohort that lacks too many genes, and describe how the rest were found."""
        found = aligned.found
        if lost := [self.genes[column] for column in self.predictor.panel if not found[column]]:
            names = (f"{gene} ({symbols[gene]})" if gene in symbols else gene for gene in lost)
            remedy = "Add them, or select again with --exclude."
            if not found.any():
                remedy = "On another platform, give select and predict each their --annotation."
            raise InputError(
                f"The data lack {len(lost)} of the {len(self.panel)} panel genes: "
                f"{listing(names, most=30)}. {remedy}"
            )
        have = f"{found.sum():,} of the model's {len(found):,} genes"
        if self.predictor.sample_steps and found.mean() < (0.25 if aligned.by_symbol else 0.5):
            raise InputError(
                f"The data have {have}, too few to normalise by. Give the genes in the model's "
                "genes.csv, or select again with --panel-only."
            )
        notes = [f"The names differ, so {have} were matched by symbol."] * aligned.by_symbol
        check = self.predictor.check
        if check and check.reference and found[check.columns].sum() < FEWEST_KNOWN:
            notes.append(f"The data have {have}, so scale was checked on the panel alone.")
        elif not (found.all() or notes):
            notes.append(f"The data have {have}; those were used to normalise.")
        return notes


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
        model = Model(**read_model(folder, split_names(trust)))
        # Trial calls, so that damage shows here and is not blamed on the user's data.
        model.predictor.classify(np.ones((1, len(model.panel))))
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
