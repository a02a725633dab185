"""Pairs methods with a data set, in the same way for ``select``, ``compare`` and ``tune``."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import joblib
import numpy as np
import pandas as pd

from genehive.contracts import Training
from genehive.dataset import Dataset
from genehive.errors import InputError, unknown_name
from genehive.files import digest
from genehive.inspection import prepare, where_labels_are
from genehive.method import Method
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import check_fit
from genehive.pipeline.preprocessing import preprocessing_plan
from genehive.pipeline.resources import load_resources
from genehive.pipeline.scoring import with_class_codes
from genehive.pipeline.seeds import RunStream, Seed, child_seed
from genehive.runs.code import CodeState
from genehive.runs.jobs import Job
from genehive.validation.outer import run_fold
from genehive.validation.plan import OuterFold, batch_folds
from genehive.validation.tuned_samples import on_unseen_samples, recognise

_COPIES_IN_A_FIT = 3


@dataclass(frozen=True)
class PlannedFit:
    fold: OuterFold
    job: Job


@dataclass(frozen=True)
class Pairing:
    """A method and the samples as ``fit`` takes them. ``key`` covers all that decides a fit."""

    method: Method
    training: Training
    key: str

    def job(self, work: Callable[..., dict[str, Any]], *identity: Any) -> Job:
        """Have ``work(method, training)`` done. ``identity`` tells it from other work."""
        X, per_pair = self.training.X, self.method.search.spec.bytes_per_pair
        memory = _COPIES_IN_A_FIT * X.nbytes + per_pair * X.shape[1] ** 2
        return Job(digest(self.key, identity), partial(work, self.method), self.training, memory)

    def fits(self, folds: Sequence[OuterFold], *, controls: bool = False) -> list[PlannedFit]:
        def planned(fold: OuterFold) -> PlannedFit:
            rows = [fold.train.tolist(), fold.test.tolist(), fold.seed.entropy, fold.seed.spawn_key]
            return PlannedFit(
                fold, self.job(partial(_fit, fold=fold, controls=controls), rows, controls)
            )

        return [planned(fold) for fold in folds]


class Prepared:
    """A data set, checked and ready for these methods or their variations.

    It lacks the genes that all of them exclude. ``tuned`` marks the samples that any was tuned on.
    """

    def __init__(
        self, given: Dataset, methods: Sequence[Method], knowledge: str | os.PathLike[str] | None
    ) -> None:
        self._genes, self._symbols, self._knowledge = given.X.columns, given.symbols, knowledge
        tuned_on = [mark for method in methods for mark in method.tuned_on]
        tuned, shape = given.X.index[recognise(given, tuned_on)], given.X.shape
        if excluded := set.intersection(*(set(self.named(method).exclude) for method in methods)):
            given = replace(given, X=given.X.drop(columns=list(excluded)))
        self.dataset, self.inspection = prepare(given)
        self.tuned = self.dataset.X.index.isin(tuned)
        if self.dataset.X.shape != shape:
            # A method file may know its samples without the columns that restate the class.
            self.tuned |= recognise(self.dataset, tuned_on)
        self.training = self.dataset.training()
        self._code = CodeState()
        # One object for each set of resources, since that is what a cluster is sent once.
        self._trainings: dict[str, Training] = {}

    @property
    def notes(self) -> list[str]:
        """What was done in reading, and the findings that put every score in doubt."""
        doubts = [each for each in self.inspection.findings if each.kind.endswith("-confounded")]
        return [*self.dataset.notes, *(each.message for each in doubts)]

    @property
    def batch_alone(self) -> float | None:
        """The score that the batches give away, if they are confounded with the outcome."""
        confounded = any(each.kind == "batch-confounded" for each in self.inspection.findings)
        return self.inspection.batch_alone if confounded else None

    def require_outcome(self) -> None:
        if self.training.y is None:
            raise InputError(
                f"{self.dataset.name} has no classes to judge a method by. "
                "Name them with --label-column or --labels."
            )

    def named(self, method: Method) -> Method:
        """Let a symbol stand for its probes among the included and excluded genes."""
        return _with_gene_names(method, self._genes, self._symbols)

    def whole(self, seed: Seed) -> OuterFold:
        """The fold that tests nothing: the final fit of ``select`` with this seed."""
        rows = np.arange(len(self.training.X))
        return OuterFold(0, 0, rows, rows[:0], child_seed(seed, RunStream.FINAL_FIT))

    def testing_unseen(self, folds: Sequence[OuterFold]) -> list[OuterFold]:
        return on_unseen_samples(folds, self.training, self.tuned)

    def batch_folds(self, seed: Seed) -> list[OuterFold]:
        return batch_folds(self.training, self.dataset.batches, seed)

    def pair(self, method: Method, *, alone: bool = False) -> Pairing:
        """Refuse a method that cannot work here. One that is ``alone`` must use any knowledge."""
        method, dataset = self.named(method), self.dataset
        if self.training.y is None and method.needs_labels:
            raise InputError(
                f"{dataset.name} has no class labels, which the method {method.name} needs. "
                + where_labels_are(dataset)
            )
        settings = method.to_dict() | {"name": None, "tuned_on": None}
        # Preparing the samples may have dropped some.
        method = replace(method, exclude=tuple(dataset.X.columns.intersection(method.exclude)))
        check_fit(method, self.training)
        preprocessing_plan(method, self.training)
        knowledge = self._knowledge if alone or method.search.spec.resources else None
        resources = load_resources(method, dataset.X.columns.tolist(), knowledge)
        known = joblib.hash(resources)
        training = self._trainings.setdefault(known, replace(self.training, resources=resources))
        data = dataset.checksum, repr(training.values), training.outcome.to_dict()
        key = digest(data, known, settings, self._code.of(method))
        coded = replace(method, classifier=with_class_codes(method.classifier, dataset.classes))
        return Pairing(coded, training, key)


def _fit(method: Method, training: Training, *, fold: OuterFold, controls: bool) -> dict[str, Any]:
    return run_fold(method, training, fold, controls=controls).to_dict()


def _with_gene_names(method: Method, genes: pd.Index, symbols: pd.Series | None) -> Method:
    def columns(name: str) -> list[str]:
        if name in genes:
            return [name]
        if symbols is None or not (symbols == name).any():
            raise unknown_name("gene", name, genes)
        return symbols.index[symbols == name].tolist()

    include, exclude = (
        [column for name in names for column in columns(name)]
        for names in (method.include, method.exclude)
    )
    if len(set(exclude)) == len(genes):
        raise InputError("Every gene is excluded. Exclude fewer.")
    return compose(method, include=include, exclude=exclude)
