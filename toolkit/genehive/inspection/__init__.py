"""What was read, and what looks wrong with it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from genehive.contracts import Ints
from genehive.dataset import Dataset, codes
from genehive.errors import InputError, listing
from genehive.inspection import genes, samples
from genehive.inspection.findings import Finding, Inspection
from genehive.inspection.labels import class_sizes, label_findings, where_labels_are

__all__ = ["Finding", "Inspection", "inspect", "prepare", "where_labels_are"]


def inspect(dataset: Dataset) -> Inspection:
    """Describe a cohort as it was read. Nothing is refused or changed."""
    survey = _survey(dataset)
    findings = (*label_findings(dataset), *survey.inspection.findings)
    return replace(survey.inspection, findings=findings)


def prepare(dataset: Dataset) -> tuple[Dataset, Inspection]:
    """Return the cohort as a selection uses it, and what was found in it.

    Unlabelled samples and columns that restate the label are left out, and near-duplicates
    and replicates share a group. Too few classes, or too small a class, are refused.
    """
    about_labels = [each for each in label_findings(dataset) if each.kind != "no-labels"]
    if dataset.y is not None:
        dataset = dataset.take_samples(dataset.y.notna().to_numpy())
    for finding in about_labels:
        if finding.kind != "unlabelled":
            raise InputError(finding.message)
    survey = _survey(dataset)
    X = dataset.X
    if len(survey.restating):
        X = X.drop(columns=X.columns[survey.restating])
    if survey.varying == len(survey.restating):
        raise InputError(
            "No gene varies among the samples, other than by restating the class. "
            "Check that the file holds expression values."
        )
    if survey.duplicates or len(survey.restating):
        dataset = replace(dataset, X=X, groups=_merged_groups(dataset, survey.duplicates))
    if not (values := X.to_numpy(np.float64)).flags.c_contiguous:
        # Fits read samples row by row. Laid out so here, the matrix is held once.
        rows = pd.DataFrame(np.ascontiguousarray(values), X.index, X.columns, copy=False)
        dataset = replace(dataset, X=rows)
    findings = (*about_labels, *survey.inspection.findings)
    return dataset, replace(survey.inspection, genes=X.shape[1], findings=findings)


@dataclass(frozen=True)
class _Survey:
    inspection: Inspection
    duplicates: list[Ints]
    restating: Ints
    varying: int


def _survey(dataset: Dataset) -> _Survey:
    values = dataset.X.to_numpy(np.float64)
    varies = genes.varies(values)
    varying = np.flatnonzero(varies)
    y = codes(dataset.y)
    restating = varying[:0] if y is None else genes.restates_label(values, y, varying)
    likeness = samples.compare_samples(values, np.setdiff1d(varying, restating))
    duplicates = samples.duplicate_sets(dataset, likeness)
    replicates = samples.replicate_sets(dataset, likeness)

    findings, scale = [], dataset.values.scale
    if names := tuple(dataset.X.columns[restating]):
        message = f"Left out of any selection, for merely restating the class: {listing(names)}."
        findings.append(Finding("restates-label", message, genes=names))
    findings += [
        *samples.batch_findings(dataset),
        *samples.brightness_findings(values, y, scale),
        *samples.duplicate_findings(dataset, duplicates),
        *samples.replicate_findings(dataset, replicates),
        *samples.stranger_findings(dataset, likeness),
        *genes.gene_findings(values, dataset.X.columns, varies),
    ]
    missing = int(np.count_nonzero(np.isnan(values)))
    inspection = Inspection(
        len(values),
        len(varies),
        class_sizes(dataset),
        missing,
        scale,
        tuple(findings),
        dataset.values.kind,
        samples.batch_alone(dataset),
    )
    return _Survey(inspection, duplicates + replicates, restating, len(varying))


def _merged_groups(dataset: Dataset, duplicates: list[Ints]) -> pd.Series | None:
    """Join the groups that near-duplicates span. A joined group takes its first member's name."""
    if not duplicates:
        return dataset.groups
    index = dataset.X.index
    names = np.asarray(index if dataset.groups is None else dataset.groups, object)
    groups, distinct = pd.factorize(names)
    pairs = np.array([(groups[rows[0]], groups[row]) for rows in duplicates for row in rows])
    return pd.Series(distinct[samples.linked(len(distinct), pairs)[groups]], index, name="group")
