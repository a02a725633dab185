"""A fitted method that calls new samples, each by itself."""

from __future__ import annotations

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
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
from genehive.models.adapting import adapt_predictor
from genehive.models.coefficients import coefficient_table
from genehive.models.evaluation import Evaluation, evaluate, fingerprints, known_labels
from genehive.models.finding import lacks_a_profile, locate_genes
from genehive.models.intake import SIGN_ASSUMED, SIGN_UNKNOWN, Intake
from genehive.models.population import in_population
from genehive.models.predictor import Prediction, Predictor
from genehive.models.storage import RECORD_FILE, read_model, write_model
from genehive.models.typicality import STRANGE
from genehive.options import split_names
from genehive.reading import as_dataset
from genehive.reading.gaps import as_undetected
from genehive.values import Values

# Under 1 sound file in 50 of this size has mostly strange samples, and hardly any larger one.
_FEWEST_TO_JUDGE_A_FILE, _MOSTLY = 5, 0.65
_ADAPT = "Use --adapt (in Python, model.adapt) for calls that suit them."
_NO_SIGN = "its values may be upside down: give --values ct or --values log"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model:
    """A predictor with the names of its genes. Open one with ``genehive.load``.

    Parameters
    ----------
    genes, symbols
        Each column that the predictor reads if it is there, and its symbol or nothing.
    fingerprints
        Of the samples that it learned from, so that scoring them again is not taken for a test.
    """

    method: str
    predictor: Predictor
    genes: tuple[str, ...]
    symbols: tuple[str, ...]
    intake: Intake
    fingerprints: Ints

    @classmethod
    def named(cls, predictor: Predictor, columns: Ints, method: str, dataset: Dataset) -> Model:
        """Name a predictor that was fitted on all of ``dataset``, and reads these columns."""
        genes = tuple(dataset.X.columns[columns].tolist())
        symbols = {} if dataset.symbols is None else dataset.symbols.dropna().to_dict()
        panel = [genes[at] for at in predictor.panel]
        return cls(
            method=method,
            predictor=predictor,
            genes=genes,
            symbols=tuple(symbols.get(gene, "") for gene in genes),
            intake=Intake.of(dataset, dataset.X[panel].to_numpy(np.float64)),
            fingerprints=np.sort(fingerprints(dataset.X, panel)),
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
        """The panel, then any genes that normalise a sample."""
        whole = self.genes if self.predictor.sample_steps else ()
        return list(dict.fromkeys([*self.panel, *whole]))

    @property
    def covariates(self) -> list[str]:
        """The clinical columns that it needs beside the genes."""
        return [covariate.name for covariate in self.intake.encoding]

    @property
    def coefficients(self) -> pd.DataFrame | None:
        """A linear model's weights: a row for each gene, and one for the intercept.

        An adapted model has none, as its weights are not for the values that it is given.
        """
        if self.predictor.adaptation:
            return None
        symbols = [self.symbols[column] for column in self.predictor.panel]
        return coefficient_table(
            self.predictor,
            pd.DataFrame({"gene": self.panel, "symbol": symbols}),
            covariates=[column for each in self.intake.encoding for column in each.columns],
        )

    def predict(self, data: Any, *, prevalence: Any = None, **read_options: Any) -> pd.DataFrame:
        """Call each sample of a frame, a file or a ``Dataset``. Genes are found by name.

        Returns
        -------
        A row for each sample: ``call``, ``reason``, then a probability or a score for each class;
        or ``risk``, ``risk_group`` and ``reason``. A withheld call is empty, and only it has a
        reason. A file unlike the training one, and gaps that were filled, are named in warnings.
        """
        cohort = self.read_cohort(data, **read_options)
        calls, notes = self.for_population(prevalence).call_cohort(cohort)
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return calls

    def score(self, data: Any, *, prevalence: Any = None, **read_options: Any) -> Evaluation:
        """Call a labelled cohort, and measure the calls. A withheld one counts as wrong."""
        model = self.for_population(prevalence)
        cohort = self.read_cohort(data, **read_options)
        if evaluation := model.evaluate(cohort, model.predict(cohort)):
            return evaluation
        raise InputError(
            f"No sample has an outcome that the model knows ({listing(self.classes)}), so none can "
            "be scored. Name it with --label-column or --labels, or for survival with "
            "--time-column and --event-column."
        )

    def adapt(self, reference: Any, labels: Any = None, **read_options: Any) -> Model:
        """Return a model for another laboratory or unit, which then calls its samples one by one.

        ``reference`` has ten or more of that laboratory's samples, as ``predict`` takes them.
        Any labels that come with it, for all of them or for a few, are used.
        """
        model, notes = self.adapt_to_cohort(
            self.read_cohort(reference, labels=labels, **read_options)
        )
        for note in notes:
            warnings.warn(note, stacklevel=2)
        return model

    def adapt_to_cohort(self, cohort: Dataset) -> tuple[Model, list[str]]:
        """Return what ``adapt`` does, and its warnings as sentences."""
        model = self._without_whole_profile(cohort)
        X = locate_genes(model.predictor, model.genes, model.symbols, cohort).X
        panel, intake = X[:, model.predictor.panel], self.intake
        values = intake.values_of(cohort, panel)
        intake = intake.following(cohort, values, panel)
        X = intake.converted(X, values, None)
        known = known_labels(cohort, self.classes).reindex(cohort.X.index)
        y = pd.Index(self.classes).get_indexer(known)
        doubt = self.intake.check_sign(model.predictor, cohort, X, panel)
        # Labels show the sign too: adapting refuses genes that move against them.
        if doubt == SIGN_UNKNOWN and max(y) < 0 and self._is_own_assay(cohort):
            raise InputError(doubt)
        taught = fingerprints(cohort.X[y >= 0], self.panel)
        adapted = replace(
            model,
            predictor=adapt_predictor(model.predictor, X, y),
            intake=intake,
            fingerprints=np.union1d(self.fingerprints, taught),
        )
        return adapted, [SIGN_ASSUMED] if doubt else []

    def for_population(self, prevalence: Any) -> Model:
        """The same calls, with probabilities for a population in which classes have this share."""
        if prevalence is None:
            return self
        return replace(self, predictor=in_population(self.predictor, prevalence))

    def evaluate(self, cohort: Dataset, calls: pd.DataFrame) -> Evaluation | None:
        """Measure what ``predict`` returned for this cohort, if any of its outcomes are known."""
        seen = np.isin(fingerprints(cohort.X, self.panel), self.fingerprints)
        return evaluate(self.predictor.outcome, cohort, calls, seen)

    def read_cohort(self, data: Any, **read_options: Any) -> Dataset:
        """Read new samples as the training ones were, with the options of ``genehive.read``."""
        encoding = self.intake.encoding
        is_encoded = isinstance(data, Dataset) and data.encoding == encoding
        options = read_options | {"covariates": None if is_encoded else encoding}
        options["asked"] = self.intake.asked
        cohort = as_dataset(data, known_genes=self.genes, needs_labels=False, **options)
        if self.intake.gaps == "undetected" and cohort.gaps is None:
            return as_undetected(cohort)
        return cohort

    def call_cohort(self, cohort: Dataset) -> tuple[pd.DataFrame, list[str]]:
        """Return what ``predict`` does, and its warnings as sentences, the gravest first."""
        predictor, intake, samples = self.predictor, self.intake, cohort.X.index
        found = locate_genes(predictor, self.genes, self.symbols, cohort)
        panel = found.X[:, predictor.panel]
        values = intake.values_of(cohort, panel)
        # A guess is worth a warning, but must not change what a sample is called.
        taken_as = values if cohort.values_told or intake.any_kind else intake.values
        X = intake.converted(found.X, taken_as, found.undetected)
        doubt = intake.check_sign(predictor, cohort, X, panel)
        covariates = None if cohort.covariates is None else cohort.covariates.to_numpy(np.float64)
        veto = _NO_SIGN if doubt == SIGN_UNKNOWN else ""
        prediction = predictor.predict(X, covariates, veto=veto)

        notes = [*self._differences(values, prediction, found.by_symbol), *found.notes]
        if doubt:
            notes.insert(0 if veto else len(notes), doubt)
        gaps, names = np.isnan(panel), self.panel
        if intake.encoding and cohort.covariates is not None:
            gaps = np.hstack([gaps, cohort.covariates.isna()])
            names = [*names, *cohort.covariates]
        if (gaps := gaps & (prediction.reasons == "")[:, None]).any():
            notes.append(
                f"Missing values of {listing(np.array(names)[gaps.any(axis=0)])} were filled in "
                f"from the training data in these samples: {listing(samples[gaps.any(axis=1)])}."
            )
        columns = predictor.outcome.answer_columns(prediction.answers)
        table = pd.DataFrame(columns, samples.rename("sample"))
        named = next(at for at, cells in enumerate(columns.values(), 1) if isinstance(cells, list))
        table.insert(named, "reason", prediction.reasons.tolist())
        return table, notes

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the model to a new folder, with tables of its genes and any coefficients."""
        use = "normalisation" if self.predictor.sample_steps else "optional"
        genes = pd.DataFrame({"gene": self.genes, "symbol": self.symbols, "use": use})
        genes.loc[self.predictor.panel, "use"] = "panel"
        with new_folder(Path(folder)) as path:
            write_model(vars(self), path)
            write_csv(genes.sort_values("use", ascending=False, kind="stable"), path / "genes.csv")
            if (coefficients := self.coefficients) is not None:
                write_csv(coefficients, path / "coefficients.csv")

    def __repr__(self) -> str:
        return f"<{self.method} model of {listing(self.classes)}; panel: {listing(self.panel)}>"

    def _differences(self, values: Values, prediction: Prediction, by_symbol: bool) -> list[str]:
        """Say how a file as a whole differs from those that the model expects."""
        strange = int(np.sum(prediction.strangeness >= STRANGE))
        count = len(prediction.reasons)
        if difference := self.intake.difference(values):
            return [f"{difference} {_ADAPT}"]
        if by_symbol and not self.predictor.adaptation:
            return [f"These data are from another platform than the model's. {_ADAPT}"]
        if count >= _FEWEST_TO_JUDGE_A_FILE and strange > _MOSTLY * count:
            return [
                f"These data differ from the training data as a whole ({strange} of {count} "
                f"samples), as another laboratory, platform, scale or tissue would. {_ADAPT}"
            ]
        return []

    def _is_own_assay(self, cohort: Dataset) -> bool:
        mostly_panel = cohort.X.shape[1] <= 2 * len(self.panel)
        return mostly_panel or lacks_a_profile(self.genes, self.symbols, cohort)

    def _without_whole_profile(self, cohort: Dataset) -> Model:
        """A targeted assay comes normalised in its own way, and has no profile to do it by."""
        predictor = self.predictor
        is_assay = predictor.sample_steps and cohort.values.scale != "counts"
        if not (is_assay and predictor.check and lacks_a_profile(self.genes, self.symbols, cohort)):
            return self
        check = replace(predictor.check, profile=None)
        places = np.arange(len(predictor.panel))
        return replace(
            self,
            predictor=replace(predictor, sample_steps=(), panel=places, check=check),
            genes=tuple(self.panel),
            symbols=tuple(self.symbols[column] for column in predictor.panel),
            intake=replace(
                self.intake,
                takes=Values("log" if check.centroids.bends is None else "intensity"),
            ),
        )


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
        model.predictor.predict(np.ones((1, len(model.genes))))
        if len(model.symbols) != len(model.genes):
            raise ValueError("its genes and their symbols differ in number")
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
