"""What was read, and what looks wrong with it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from genehive.arrays import gene_means
from genehive.contracts import Floats, Ints
from genehive.dataset import Dataset, codes
from genehive.errors import InputError, listing
from genehive.inspection import genes, samples
from genehive.inspection.findings import Finding, Inspection
from genehive.inspection.gaps import blanks_are_undetected, gap_findings
from genehive.inspection.labels import class_sizes, label_findings, where_labels_are
from genehive.inspection.related import related_samples
from genehive.inspection.strays import stray_findings
from genehive.reading.gaps import as_undetected
from genehive.reading.tables import texts_of
from genehive.values import technical

__all__ = ["Finding", "Inspection", "inspect", "prepare", "where_labels_are"]


def inspect(dataset: Dataset) -> Inspection:
    """Describe a cohort as a selection would find it. Nothing is refused or changed."""
    inspection = _survey(dataset)[1]
    return replace(inspection, findings=(*label_findings(dataset), *inspection.findings))


def prepare(dataset: Dataset) -> tuple[Dataset, Inspection]:
    """Return the cohort as a selection uses it, and what was found in it.

    Unlabelled samples and columns that are no genes are left out, blanks are given their meaning,
    and related samples share a group. Too few classes, or too small a class, are refused.
    """
    about_labels = [each for each in label_findings(dataset) if each.kind != "no-labels"]
    for finding in about_labels:
        if finding.kind != "unlabelled":
            raise InputError(finding.message)
    if dataset.has_outcome:
        dataset = dataset.take_samples(dataset.labelled)
    dataset, inspection, varying = _survey(dataset)
    if not varying:
        raise InputError(
            "No gene varies among the samples, other than by restating the class. "
            "Check that the file holds expression values."
        )
    return dataset, replace(inspection, findings=(*about_labels, *inspection.findings))


def _survey(dataset: Dataset) -> tuple[Dataset, Inspection, int]:
    """Return the cohort made ready, what was found, and how many of its genes vary."""
    findings = list(stray_findings(dataset))
    X, y = dataset.X.to_numpy(np.float64), codes(dataset.y)
    varies = genes.varies(X)
    aside = dataset.X.columns.isin([gene for each in findings for gene in each.genes])
    if y is not None and len(found := genes.restates_label(X, y, np.flatnonzero(varies & ~aside))):
        names, aside[found] = tuple(dataset.X.columns[found]), True
        message = f"Left out of any selection, for merely restating the class: {listing(names)}."
        findings.append(Finding("restates-label", message, genes=names))
    clinical = [gene for each in findings if each.kind == "stray-columns" for gene in each.genes]
    kept = ~aside | aside.all()
    dataset = _keeping(dataset, np.flatnonzero(kept), clinical)
    varies = (varies & ~aside)[kept]

    X = dataset.X.to_numpy(np.float64)
    sums = genes.gene_sums(X)
    gappy = np.flatnonzero(np.isnan(sums).any(axis=0))
    gaps = np.isnan(X if len(gappy) == X.shape[1] else X.take(gappy, axis=1))
    examined = technical.spaced(np.flatnonzero(varies), len(X))
    some, populations = X.take(examined, axis=1), _populations(dataset)
    if len(gappy) and dataset.gaps is None and blanks_are_undetected(some, dataset.values):
        message = (
            "The gaps gather in the faint genes, so they count as not detected. "
            "If they mean not measured, say so with --gaps unmeasured."
        )
        findings.append(Finding("undetected", message))
        dataset = as_undetected(dataset)
        X = dataset.X.to_numpy(np.float64)
        some, varies = X.take(examined, axis=1), genes.varies(X)
    else:
        findings += gap_findings(dataset, gaps, gappy, populations)

    logs = technical.as_logs(some, dataset.values)
    cohorts = _cohort_rows(dataset)
    groups, related = related_samples(dataset, _on_one_footing(logs, cohorts), populations)
    findings += [*samples.batch_findings(dataset), *related]
    if len(examined):
        findings += samples.brightness_findings(dataset, some, populations)
        for rows in cohorts:
            findings += samples.stranger_findings(
                dataset.X.index[rows], logs[rows], populations[rows]
            )
    findings += genes.gene_findings(X, dataset.X.columns, varies, sums)
    inspection = Inspection(
        samples=len(X),
        genes=X.shape[1],
        classes=class_sizes(dataset),
        missing=int(np.count_nonzero(gaps)),
        scale=dataset.values.scale,
        findings=tuple(findings),
        values=dataset.values.kind,
    )
    return replace(dataset, groups=groups) if related else dataset, inspection, int(varies.sum())


def _cohort_rows(dataset: Dataset) -> list[Ints | slice]:
    if (cohorts := codes(dataset.cohorts)) is None:
        return [slice(None)]
    return [np.flatnonzero(cohorts == each) for each in np.unique(cohorts)]


def _on_one_footing(logs: Floats, cohorts: list[Ints | slice]) -> Floats:
    """Take out each cohort's platform, which would hide a patient who is in two of them."""
    if len(cohorts) == 1:
        return logs
    logs = logs.copy()
    for rows in cohorts:
        centred = logs[rows] - gene_means(logs[rows])
        logs[rows] = centred / (np.nan_to_num(centred).std() or 1.0)
    return logs


def _populations(dataset: Dataset) -> Ints:
    """The kinds of sample that are expected to differ, with -1 for one of no known kind."""
    if (truth := dataset.truth) is None:
        return np.full(len(dataset.X), -1)
    return dataset.outcome.populations(truth)


def _keeping(dataset: Dataset, columns: Ints, clinical: list[str]) -> Dataset:
    """Keep these columns, and make annotations of the ``clinical`` ones.

    Fits read samples row by row. Laid out so here, the matrix is held once.
    """
    X: Floats = dataset.X.to_numpy(np.float64)
    if len(columns) == X.shape[1] and X.flags.c_contiguous:
        return dataset
    X = X if len(columns) == X.shape[1] else X.take(columns, axis=1)
    frame = pd.DataFrame(
        np.ascontiguousarray(X), dataset.X.index, dataset.X.columns[columns], copy=False
    )
    annotations = dataset.annotations
    if clinical:
        texts = {name: texts_of(dataset.X[name]) for name in clinical}
        known = {} if annotations is None else annotations.to_dict("list")
        annotations = pd.DataFrame(texts | known, frame.index, dtype=object)
    undetected = None if dataset.undetected is None else dataset.undetected[:, columns]
    return replace(dataset, X=frame, annotations=annotations, undetected=undetected)
