"""Pairs a method with a cohort, in the same way for ``select``, ``compare`` and ``tune``."""

import os
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from genehive.contracts import Bools, Training
from genehive.dataset import Dataset
from genehive.errors import InputError, unknown_name
from genehive.inspection import Inspection, prepare, where_labels_are
from genehive.method import Method
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import check_fit
from genehive.pipeline.preprocessing import preprocessing_plan
from genehive.pipeline.resources import load_resources
from genehive.pipeline.scoring import with_class_codes
from genehive.validation.tuned_samples import recognise


def with_gene_names(method: Method, genes: pd.Index, symbols: pd.Series | None) -> Method:
    """Let a symbol stand for its probes among the included and excluded genes."""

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


def prepare_for(methods: Sequence[Method], given: Dataset) -> tuple[Dataset, Inspection, Bools]:
    """Check a cohort, less the genes that all the methods exclude.

    Returns it with what was found, and which of its samples any of the methods was tuned on.
    """
    tuned_on = [mark for method in methods for mark in method.tuned_on]
    tuned, shape = given.X.index[recognise(given, tuned_on)], given.X.shape
    named = (with_gene_names(method, given.X.columns, given.symbols) for method in methods)
    if excluded := set.intersection(*(set(method.exclude) for method in named)):
        given = replace(given, X=given.X.drop(columns=list(excluded)))
    dataset, inspection = prepare(given)
    seen = dataset.X.index.isin(tuned)
    if dataset.X.shape != shape:
        # A method file may know its samples without the columns that restate the class.
        seen |= recognise(dataset, tuned_on)
    return dataset, inspection, seen


def ready_to_fit(
    method: Method, dataset: Dataset, knowledge: str | os.PathLike[str] | None = None
) -> tuple[Method, Training]:
    """Return the method and the data as ``fit`` takes them, or refuse the pair."""
    if dataset.y is None and method.needs_labels:
        raise InputError(
            f"{dataset.name} has no class labels, which the method {method.name} needs. "
            + where_labels_are(dataset)
        )
    training = dataset.training()
    # Preparing the cohort may have dropped some.
    method = replace(method, exclude=tuple(dataset.X.columns.intersection(method.exclude)))
    check_fit(method, training)
    preprocessing_plan(method, training)
    resources = load_resources(method, dataset.X.columns.tolist(), knowledge)
    classifier = with_class_codes(method.classifier, dataset.classes)
    return replace(method, classifier=classifier), replace(training, resources=resources)
