"""Finds a model's genes in a new cohort, and refuses one that lacks too many."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from genehive.contracts import Bools, Floats
from genehive.dataset import Dataset
from genehive.errors import InputError, listing
from genehive.models.predictor import Predictor
from genehive.reading.matching import Matches, match_genes

# The shares of its genes that a model needs to normalise by: by name, and on another platform.
_ENOUGH_BY_NAME, _ENOUGH_BY_SYMBOL = 0.5, 0.25


class Located(NamedTuple):
    """The cohort's values for the model's genes, NaN for an absent one, and what to say of that."""

    X: Floats
    undetected: Bools | None
    by_symbol: bool
    notes: list[str]


def locate_genes(
    predictor: Predictor, genes: Sequence[str], symbols: Sequence[str], cohort: Dataset
) -> Located:
    matches, panel = _match(genes, symbols, cohort), predictor.panel
    found = matches.found
    if lost := [column for column in panel if not found[column]]:
        names = (f"{genes[at]} ({symbols[at]})" if symbols[at] else genes[at] for at in lost)
        remedy = "Add them, or select again with --candidates and this file."
        if not found.any():
            remedy = "On another platform, give select and predict each their --annotation."
        raise InputError(
            f"The data lack {len(lost)} of the {len(panel)} panel genes: {listing(names, most=30)}."
            f"{matches.why_absent(genes[at] for at in lost) or f' {remedy}'}"
        )
    have = f"{found.sum():,} of the model's {len(found):,} genes"
    if predictor.sample_steps and _too_few(matches):
        raise InputError(
            f"The data have {have}, too few to normalise by. Give the genes in the model's "
            "genes.csv, use --adapt for a targeted assay, or select again with --panel-only."
        )
    X, by_symbol = matches.take(cohort.X.to_numpy(np.float64)), matches.by_symbol
    if not predictor.sample_steps:
        # Another probe may stand in for a panel gene, but says nothing about a sample's tissue.
        X[:, np.setdiff1d(list(matches.probes), panel).astype(np.int64)] = np.nan
        by_symbol = any(column in matches.probes for column in panel.tolist())
    notes = ["The names differ, so genes were matched by symbol."] if by_symbol else []
    if predictor.sample_steps and not found.all():
        notes.append(f"The data have {have}; those were used to normalise.")
    undetected = None if cohort.undetected is None else cohort.undetected[:, matches.places] & found
    return Located(X, undetected, by_symbol, notes)


def lacks_a_profile(genes: Sequence[str], symbols: Sequence[str], cohort: Dataset) -> bool:
    """Whether a cohort has too few of these genes to normalise its samples by."""
    return _too_few(_match(genes, symbols, cohort))


def _too_few(matches: Matches) -> bool:
    enough = _ENOUGH_BY_SYMBOL if matches.by_symbol else _ENOUGH_BY_NAME
    return bool(matches.found.mean() < enough)


def _match(genes: Sequence[str], symbols: Sequence[str], cohort: Dataset) -> Matches:
    return match_genes(
        genes,
        cohort.X.columns.tolist(),
        wanted_symbols=dict(zip(genes, symbols, strict=True)),
        offered_symbols=cohort.symbols,
    )
