"""Finds the columns that lie among the genes and are none: clinical values, and control probes."""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from genehive.contracts import Bools, Floats
from genehive.dataset import Dataset
from genehive.errors import counted, listing
from genehive.inspection import headings
from genehive.inspection.findings import Finding
from genehive.reading.names import control_probes, unsuffixed
from genehive.values import Values
from genehive.values.kinds import LARGEST_LOG, are_few, some_samples

_CLINICAL = (
    headings.HANDLING
    | headings.DISEASE
    | headings.NAMING
    | headings.PERSON
    | headings.UNITS_OF_TIME
)
# Of the clinical words, these are also what genes and proteins are called.
_ALSO_GENES = frozenset(
    "kit chip efs nodal er pr her2 ki67 receptor cell tumor tumour cancer death type".split()
)
_SAYS_GENE = re.compile(r"(?i)gene|marker|probe|protein|rna|mir|orf|srp|antigen|_at$|\|")
_SYMBOL_FIRST = re.compile(r"[A-Z][A-Z\d]+[-_.]")
_PHRASE = re.compile(r"[^\W\d_]{2}[ _]+[^\W\d_]{2}|[a-z]{3}\.[a-z]{3}|%|\w ?\[")
_LOWER_CASE_WORD = re.compile(r"[a-z]{3}")
_NO_DIGITS = str.maketrans("", "", "0123456789")
_A_TENTH, _BY_CHANCE = 0.1, 0.01
_CLEAR_OF_ZERO = 4
"""Where nine logged genes in ten are above this, none is four times lower."""


def stray_findings(dataset: Dataset) -> Iterator[Finding]:
    """Each finding's ``genes`` are to be set aside."""
    names: list[str] = dataset.X.columns.tolist()
    taken_back = set(dataset.own_genes)
    remedy = "Take any back with --as-genes."
    controls = [name for name in control_probes(names) if name not in taken_back]
    if 0 < len(controls) < len(names):
        found = f"{counted(len(controls), 'control probe')} ({listing(controls, 3)})"
        message = f"Set aside, for testing the assay and not the sample: {found}. {remedy}"
        yield Finding("control-probes", message, genes=tuple(controls))
    stray = _are_stray(names, some_samples(dataset.X.to_numpy(np.float64)), dataset.values)
    passed = taken_back.union(controls)
    if strays := [names[at] for at in np.flatnonzero(stray) if names[at] not in passed]:
        message = (
            f"Set aside, as unlike the genes in name or in scale: {listing(strays, 20)}. {remedy} "
            "Clinical columns belong in --covariates."
        )
        yield Finding("stray-columns", message, genes=tuple(strays))


def _are_stray(names: list[str], some: Floats, values: Values) -> Bools:
    """Each sign counts only if few columns show it: mouse genes, say, all have lower case."""
    stems = "\0".join(names).translate(_NO_DIGITS).split("\0")
    counts = Counter(stems)
    # Names of one series, such as ENSG00000141510 or g12, are genes whatever their values.
    series = {stem for stem, count in counts.items() if count > max(2, _A_TENTH * len(names))}
    odd = np.array([stem not in series for stem in stems]) if series else np.ones(len(names), bool)

    phrases, lower_case, clinical = (np.zeros(len(names), bool) for _ in range(3))
    for at in np.flatnonzero(odd).tolist():
        name = names[at]
        if name.isupper() and name.isalnum() and not name.isalpha():
            continue  # as most symbols are
        if name.isalpha() and name.isupper():
            clinical[at] = name.lower() in _CLINICAL and name.lower() not in _ALSO_GENES
        elif not _SAYS_GENE.search(name := unsuffixed(name)):
            if not _SYMBOL_FIRST.match(name):  # as in PTPRC_all
                phrases[at] = _PHRASE.search(name) is not None
                lower_case[at] = _LOWER_CASE_WORD.search(name) is not None
            clinical[at] = not (headings.words(name) - _ALSO_GENES).isdisjoint(_CLINICAL)
    # Beside mere serial numbers, a word may well be the one gene that has a name.
    lower_case &= are_few(lower_case) and not series
    lower_case[lower_case] = [not names[at][-1].isdigit() for at in np.flatnonzero(lower_case)]
    far, unlike = _off_scale(some, values)
    signs = (phrases, lower_case, clinical, far, unlike & odd)
    return np.logical_or.reduce([sign & are_few(sign) for sign in signs])


def _off_scale(some: Floats, values: Values) -> tuple[Bools, Bools]:
    """Mark the columns that no gene could be, and those that a gene would hardly be."""
    least, most = np.fmin.reduce(some), np.fmax.reduce(some)
    if not (varies := least < most).any():
        return varies, varies
    far = unlike = np.zeros(len(varies), bool)
    if values.scale == "log":
        far = (least > LARGEST_LOG) & varies
        faintest = np.quantile(least[varies], _A_TENTH)
        unlike = (most > LARGEST_LOG) | ((faintest > _CLEAR_OF_ZERO) & (most < faintest / 4))
    known = np.isfinite(some) & (some != 0)
    whole = (some == np.rint(some)) & known
    given, wholes = known.sum(axis=0), whole.sum(axis=0)
    share = wholes.sum() / max(1, given.sum())
    if values.kind == "counts":
        unlike = (least < 0) | ((wholes < given / 2) & (share > 1 - _A_TENTH))
    elif not values.log_base and values.kind != "ct":
        beyond_chance = share**given * len(given) < _BY_CHANCE
        unlike = unlike | ((wholes == given) & (given > len(some) / 3) & beyond_chance)
    return far, unlike & varies
