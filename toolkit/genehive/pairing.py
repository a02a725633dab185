"""Pairs a method with a cohort, in the same way for ``select``, ``compare`` and ``tune``."""

import os
from dataclasses import replace

import pandas as pd

from genehive.contracts import Training
from genehive.dataset import Dataset
from genehive.errors import InputError, unknown_name
from genehive.fitting import check_fit
from genehive.inspection import where_labels_are
from genehive.method import Method, compose
from genehive.resources import load_resources
from genehive.scale import preprocessing_plan
from genehive.scoring import with_class_codes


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
    check_fit(method, training)
    preprocessing_plan(method, training)
    resources = load_resources(method, dataset.X.columns.tolist(), knowledge)
    classifier = with_class_codes(method.classifier, dataset.classes)
    return replace(method, classifier=classifier), replace(training, resources=resources)
