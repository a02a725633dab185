"""The one function that learns a panel and a classifier from training samples.

Validation, tuning, comparison and the estimators all call ``fit``. It never sees a held-out
sample, reads no file and tracks nothing.
"""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from genehive.contracts import Floats, Ints, Progress, Training, Transform
from genehive.errors import InputError, unknown_name
from genehive.method import Method, Stage
from genehive.options import Option
from genehive.pipeline.classifying import class_scores, fit_classifier
from genehive.pipeline.prefiltering import run_prefilters
from genehive.pipeline.preprocessing import preprocessing_plan, reference_genes
from genehive.pipeline.searching import SearchRecord, run_search
from genehive.pipeline.transforming import transformed

Seed = int | np.random.SeedSequence
SEED = Option("seed", int, 0, "Seed of every random choice", low=0, high=2**53)


@dataclass(frozen=True)
class Fit:
    """What was learned. Genes are columns of the training matrix, and classes are its codes.

    Parameters
    ----------
    columns
        The genes that were not excluded. No other has any effect, even on normalisation.
    steps
        Each preprocessing stage with its fitted transform, over ``columns``.
    candidates
        The genes that passed the prefilters, in their order.
    classifier
        Takes the panel's preprocessed columns. None if there were no labels.
    cut_short
        The limit that ended the search, if one did.
    """

    columns: Ints
    steps: tuple[tuple[Stage, Transform], ...]
    candidates: Ints
    panel: Ints
    classifier: Any
    search: SearchRecord | None = None
    cut_short: str | None = None
    path: Sequence[Ints] = ()
    details: Mapping[str, Any] = field(default_factory=dict)

    def preprocess(self, X: Floats) -> Floats:
        """Take samples that have every gene of the training matrix, and transform ``columns``."""
        if len(self.columns) < X.shape[1]:
            X = X.take(self.columns, axis=1)
        return transformed([transform for _, transform in self.steps], X)

    def places(self, genes: Ints) -> Ints:
        """Return where these genes are in preprocessed samples."""
        return np.searchsorted(self.columns, genes)

    def predict(self, X: Floats) -> Ints:
        return self.classifier.predict(self._features(X))

    def scores(self, X: Floats, n_classes: int) -> Floats:
        return class_scores(self.classifier, self._features(X), n_classes)

    def describe_steps(self) -> list[str]:
        """Say what the preprocessing did, in sentences for the user."""
        return [sentence for _, transform in self.steps if (sentence := transform.describe())]

    def _features(self, X: Floats) -> Floats:
        return self.preprocess(X)[:, self.places(self.panel)]


def child_seed(seed: Seed, *path: int) -> np.random.SeedSequence:
    """Derive an independent seed. Unlike ``spawn``, the same call always gives the same one."""
    parent = seed if isinstance(seed, np.random.SeedSequence) else np.random.SeedSequence(seed)
    return np.random.SeedSequence(parent.entropy, spawn_key=(*parent.spawn_key, *path))


def one_thread() -> Any:
    """Hold BLAS to one thread, so that its sums, and our results, are the same in any worker."""
    return _thread_pools().limit(limits=1)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def fit(
    method: Method, training: Training, seed: Seed = 0, progress: Progress | None = None
) -> Fit:
    """Preprocess, prefilter, search, and fit the classifier on the panel."""
    return fit_transform(method, training, seed, progress)[0]


def fit_transform(
    method: Method,
    given: Training,
    seed: Seed = 0,
    progress: Progress | None = None,
    rows: Ints | None = None,
) -> tuple[Fit, Floats]:
    """Fit on these rows alone, and return them preprocessed too: they are costly to make again."""
    training = given if rows is None else given.take_samples(rows)
    check_fit(method, training)
    labels = training.y
    columns = np.delete(np.arange(training.X.shape[1]), gene_columns(method.exclude, training))
    training = replace(
        training.take_genes(columns),
        y=None if labels is None else np.unique(labels, return_inverse=True)[1],
        max_genes=method.max_genes,
    )
    streams = [np.random.default_rng(child_seed(seed, stage)) for stage in range(5)]
    with one_thread():
        steps, training = _preprocess(method, replace(training, rng=streams[0]), given.X)
        references = reference_genes(method, tuple(stage for stage, _ in steps))
        forced = gene_columns(list(dict.fromkeys((*method.include, *references))), training)
        candidates = _prefilter(method, replace(training, rng=streams[1]), forced)
        outcome = run_search(method, training, candidates, forced, streams[2:4], progress)
        panel, classifier = outcome.panel[: method.max_genes], None
        if labels is not None:
            stage = method.classifier.with_options(outcome.classifier_options)
            panel, classifier = _classify(
                stage, replace(training, y=labels, rng=streams[4]), outcome.panel, len(forced)
            )
    if record := outcome.record:
        record = replace(record, front=[(columns[genes], values) for genes, values in record.front])
    fitted = Fit(
        columns,
        steps,
        columns[candidates],
        columns[panel],
        classifier,
        record,
        outcome.cut_short,
        [columns[genes] for genes in outcome.path],
        outcome.details,
    )
    return fitted, training.X


def check_fit(method: Method, training: Training) -> None:
    """Refuse a method that cannot work on these samples."""
    if training.y is None and method.needs_labels:
        raise InputError(
            f"The method {method.name} needs the class of each sample; pass them as y."
        )
    gene_columns(method.include, training)
    if len(gene_columns(method.exclude, training)) == training.X.shape[1]:
        raise InputError("Every gene is excluded. Exclude fewer.")


def gene_columns(names: Sequence[str], training: Training) -> Ints:
    """Find genes by name."""
    columns = {str(gene): column for column, gene in enumerate(training.genes)} if names else {}
    for name in names:
        if name not in columns:
            raise unknown_name("gene", name, columns)
    return np.array([columns[name] for name in names], np.int64)


def _preprocess(
    method: Method, training: Training, borrowed: Floats
) -> tuple[tuple[tuple[Stage, Transform], ...], Training]:
    """Fit and apply each step. Any matrix but the caller's, ``borrowed``, is written over."""
    steps = []
    for stage in preprocessing_plan(method, training):
        # A copy, since a plugin's transform may hold a view of the samples.
        transform = deepcopy(stage.spec.load().fit(training, **stage.options))
        ours = not np.may_share_memory(training.X, borrowed)
        training = replace(training, X=transformed([transform], training.X, overwrite=ours))
        steps.append((stage, transform))
    return tuple(steps), training


def _prefilter(method: Method, training: Training, forced: Ints) -> Ints:
    free = np.delete(np.arange(training.X.shape[1]), forced)
    if not len(free):
        return free
    return free[run_prefilters(method.prefilter, training.take_genes(free))]


def _classify(stage: Stage, training: Training, panel: Ints, n_forced: int) -> tuple[Ints, Any]:
    X, y, cap = training.X, training.labels, training.max_genes
    seed = int(training.rng.integers(2**32))
    if stage.spec.selects_genes and len(np.unique(y)) > 1:
        classifier = fit_classifier(stage, training.take_genes(panel).X, y, seed)
        read = np.array(list(dict.fromkeys([*range(n_forced), *classifier.columns_])), np.int64)
        if cap is None or len(read) <= cap:
            return panel[read], classifier.on_columns(read)
        panel = panel[read]
    panel = panel[:cap]
    return panel, fit_classifier(stage, X[:, panel], y, seed)
