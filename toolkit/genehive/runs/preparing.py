"""Pairs methods with a data set, in the same way for ``select``, ``compare`` and ``tune``."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from genehive.contracts import Training
from genehive.dataset import Dataset
from genehive.errors import InputError
from genehive.files import digest
from genehive.inspection import prepare, where_labels_are
from genehive.method import Method
from genehive.outcomes.classes import as_classes
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import check_fit
from genehive.pipeline.preprocessing import preprocessing_plan
from genehive.pipeline.rehearsing import check_decision
from genehive.pipeline.resources import load_resources
from genehive.pipeline.scoring import with_class_codes
from genehive.pipeline.seeds import RunStream, Seed, child_seed
from genehive.reading.gene_lists import find_genes
from genehive.runs.code import CodeState
from genehive.runs.jobs import Job
from genehive.validation.outer import run_fold
from genehive.validation.plan import OuterFold, Plan, batch_folds
from genehive.validation.tuned_samples import Exposure, on_unseen_samples, own_folds

_COPIES_IN_A_FIT = 3


@dataclass(frozen=True)
class PlannedFit:
    fold: OuterFold
    job: Job


@dataclass(frozen=True)
class Pairing:
    """A method and the samples as ``fit`` takes them. ``key`` covers all that decides a fit.

    ``tuned_folds`` stand in for it on samples that tuned it.
    """

    method: Method
    training: Training
    key: str
    exposure: Exposure | None = None
    tuned_folds: Sequence["Pairing"] = ()

    def job(self, work: Callable[..., dict[str, Any]], *identity: Any) -> Job:
        """Have ``work(method, training)`` done. ``identity`` tells it from other work."""
        X, per_pair = self.training.X, self.method.search.spec.bytes_per_pair
        memory = _COPIES_IN_A_FIT * X.nbytes + per_pair * X.shape[1] ** 2
        return Job(digest(self.key, identity), partial(work, self.method), self.training, memory)

    def fits(self, folds: Sequence[OuterFold], *, controls: bool = False) -> list[PlannedFit]:
        def planned(fold: OuterFold) -> PlannedFit:
            rows = [fold.train.tolist(), fold.test.tolist(), fold.seed.entropy, fold.seed.spawn_key]
            place = self.exposure.fold_for(fold.test) if self.exposure else None
            pairing = self if place is None else self.tuned_folds[place]
            work = partial(_fit, fold=fold, controls=controls)
            return PlannedFit(fold, pairing.job(work, rows, fold.cohort, controls))

        return [planned(fold) for fold in folds]


class Prepared:
    """A data set, checked and ready for these methods or their variations.

    It lacks the genes that all of them exclude. ``exposures`` say which samples tuned which.
    """

    def __init__(
        self, given: Dataset, methods: Sequence[Method], knowledge: str | os.PathLike[str] | None
    ) -> None:
        # Only its genes' names are kept, since preparing may copy the matrix.
        self._given = given.take_samples(np.zeros(len(given.X), bool))
        self._knowledge = knowledge
        self._named: dict[tuple[str, tuple[str, ...]], list[str]] = {}
        excluded = set.intersection(*(set(self.named(method).exclude) for method in methods))
        # To name a column is to say that it is a gene.
        named = [gene for method in methods for gene in self.named(method).include]
        given = replace(given, own_genes=(*given.own_genes, *named)) if named else given
        kept = np.flatnonzero(~given.X.columns.isin(excluded))
        self.dataset, self.inspection = prepare(given.take_genes(kept) if excluded else given)
        self.exposures = {
            method.tuned_on: Exposure.of(method, given, self.dataset)
            for method in methods
            if method.tuned_on
        }
        self.training = self.dataset.training()
        if (prevalence := methods[0].prevalence) is not None:
            outcome = as_classes(self.training.outcome).in_population(prevalence)
            self.training = replace(self.training, outcome=outcome)
        self._code = CodeState()
        # One object for each set of resources, since that is what a cluster is sent once.
        self._trainings: dict[str, Training] = {}

    @property
    def notes(self) -> list[str]:
        """What was done in reading, and what was found in the data."""
        return [*self.dataset.notes, *(each.message for each in self.inspection.findings)]

    def require_outcome(self) -> None:
        if self.training.y is None:
            raise InputError(
                f"{self.dataset.name} has no classes to judge a method by. "
                "Name them with --label-column or --labels."
            )

    def named(self, method: Method) -> Method:
        """Turn the files, symbols and other spellings in its lists of genes into columns."""
        include = self._columns("--include", method.include)
        exclude = self._columns("--exclude", method.exclude)
        if len(exclude) == self._given.X.shape[1]:
            raise InputError("Every gene is excluded. Exclude fewer.")
        if method.signature:
            include = self._columns("--signature", method.signature)
            method = replace(method, max_genes=len(include) or method.max_genes)
        return compose(method, include=include, exclude=exclude, signature=())

    def _columns(self, option: str, names: tuple[str, ...]) -> list[str]:
        if names and (option, names) not in self._named:
            self._named[option, names] = list(find_genes(names, self._given, option))
        return self._named.get((option, names), [])

    def whole(self, seed: Seed) -> OuterFold:
        """The fold that tests nothing: the final fit of ``select`` with this seed."""
        rows = np.arange(len(self.training.X))
        return OuterFold(0, 0, rows, rows[:0], child_seed(seed, RunStream.FINAL_FIT))

    def testing_unseen(self, folds: Sequence[OuterFold]) -> list[OuterFold]:
        return on_unseen_samples(folds, self.training, list(self.exposures.values()))

    def outer_folds(self, plan: Plan, seed: Seed) -> list[OuterFold]:
        """The plan's folds or, for samples that tuned a method, those that judged the tuning."""
        folds = plan.split(self.training, seed)
        tuned = (own_folds(each, self.training, seed) for each in self.exposures.values())
        return folds if folds[0].cohort else next(filter(None, tuned), folds)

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
        exposure = self.exposures.get(method.tuned_on)
        tuned_folds = method.tuned_folds if exposure else ()
        method = replace(method, tuned_on=(), tuned_folds=())
        folds = [self.pair(method.with_stages_of(each.method)) for each in tuned_folds]
        settings = method.to_dict() | {"name": None}
        # Preparing the samples may have dropped some.
        method = replace(method, exclude=tuple(dataset.X.columns.intersection(method.exclude)))
        check_fit(method, self.training)
        check_decision(method, self.training.outcome)
        preprocessing_plan(method, self.training)  # for its refusals
        knowledge = self._knowledge if alone or method.search.spec.resources else None
        resources = load_resources(method, dataset.X.columns.tolist(), knowledge)
        known = _fingerprint(resources)
        training = self._trainings.setdefault(known, replace(self.training, resources=resources))
        data = dataset.checksum, repr(training.values), training.outcome.to_dict()
        key = digest(data, known, settings, self._code.of(method))
        coded = replace(method, classifier=with_class_codes(method.classifier, dataset.classes))
        return Pairing(coded, training, key, exposure if folds else None, folds)


def _fingerprint(resources: Mapping[str, Any]) -> str:
    if not resources:
        return ""
    import joblib  # slow to load, and few methods have resources

    return str(joblib.hash(resources))


def _fit(method: Method, training: Training, *, fold: OuterFold, controls: bool) -> dict[str, Any]:
    return run_fold(method, training, fold, controls=controls).to_dict()
