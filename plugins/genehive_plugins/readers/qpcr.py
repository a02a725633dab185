"""The long export of a qPCR instrument: a row for each well, with its sample, target and Ct."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from genehive.errors import InputError, counted
from genehive.reading import Grid, Matrix, Source, check_size, names
from genehive.reading.cells import are_text, say_undetected, to_numbers

_TARGET = re.compile("(target|detector|gene|assay|primer)(name|id|symbol|set)?")
# The well's own value comes first. StepOne spells Ct with a Cyrillic letter.
_CT = "c(r?t|q|p|\u0442)"
_CYCLES = tuple(
    map(re.compile, (f"{_CT}(value|d?rn)?", f"{_CT}mean|(mean|avg){_CT}", f"(d|delta|\u03b4){_CT}"))
)
_WELL = re.compile("well(position)?|pos(ition)?")
_TASK = re.compile("task|content|(well|sample)?type")
_CONTROL_TASK = re.compile(r"(?i)(ntc|nrt|nac|std|standard|blank|(neg|pos)\w*[ _]?c(on)?tro?l)\b")
_NO_SAMPLE = re.compile(r"(?i)|(ntc|nrt|no[ -]?(rt|template)|blank|water|d*h2o)([\W_\d].*)?")


class Places(NamedTuple):
    sample: int
    target: int
    cycles: int


def find(header: list[str]) -> Places | None:
    """Return where a header has the samples, the targets and their Ct values, if it has all."""
    if not any(_TARGET.match(name.lower().strip()) for name in header[:100]):
        return None
    titles = list(map(names.heading, header[:100]))
    if not any(map(_WELL.fullmatch, titles)):
        titles = ["" if title == "cp" else title for title in titles]  # else CP is a gene

    def first(*kinds: re.Pattern[str]) -> int:
        found = (at for kind in kinds for at, title in enumerate(titles) if kind.fullmatch(title))
        return next(found, -1)

    sample = first(names.SAMPLE_ID, names.PATIENT, re.compile("(well)?name"))
    places = Places(sample, first(_TARGET), first(*_CYCLES))
    return places if min(places) >= 0 else None


def matrix_of(grid: Grid, places: Places, source: Source) -> Matrix:
    """Average the wells of each sample and target. It is undetected if none of them amplified."""
    table = pd.DataFrame(grid.text_columns(), dtype=object)
    titles = {name: names.heading(name) for name in table}
    sample, target, cycles = table.columns[list(places)]
    is_well = (table[target] != "") & (table[sample] != sample)
    used = is_well & ~table[sample].str.fullmatch(_NO_SAMPLE)
    for name, title in titles.items():
        if title in ("omit", "omitted"):
            used &= table[name].str.lower() != "true"
        elif _TASK.fullmatch(title):
            used &= ~table[name].str.match(_CONTROL_TASK)
    wells = table[used]
    if wells.empty:
        raise InputError("No well names both a sample and a target. Name them, and export again.")
    check_size(wells[sample].nunique() * wells[target].nunique())

    written = wells[cycles].tolist()
    decimal = source.decimal or ("comma" if "," in "".join(written) else "point")
    ct, at, words = to_numbers(pa.array(written, pa.large_string()), decimal)
    if len(stray := at[are_text(words)]):
        well = wells.iloc[stray[0]]
        raise InputError(
            f"The {cycles} of {well[target]} in {well[sample]} is {well[cycles][:40]!r}. "
            "Give a number, or Undetermined."
        )
    # An instrument leaves a well that did not amplify empty, or gives it 0 or -1.
    of_instrument = any(map(_WELL.fullmatch, titles.values()))
    failed = np.isnan(ct) & of_instrument
    failed[at] |= say_undetected(words)
    if not _CYCLES[-1].fullmatch(titles[cycles]):
        failed |= np.isin(ct, (0, -1))
    pairs = pd.DataFrame({"ct": np.where(failed, np.nan, ct), "failed": failed}, wells.index)
    by_pair = pairs.groupby([wells[sample], wells[target]])
    order = {"index": wells[sample].unique(), "columns": wells[target].unique()}
    means = by_pair.ct.mean().unstack().reindex(**order)
    undetected = (by_pair.failed.sum().unstack().reindex(**order) > 0) & means.isna()

    by_sample = wells.drop(columns=[target, cycles]).groupby(sample, sort=False)
    facts = by_sample.first().loc[:, by_sample.nunique().max() == 1]
    asked = set(map(names.heading, source.columns))
    meant = [name for name in facts if titles[name] in asked or names.heads_classes(name)]
    note = f"{counted(len(wells), 'well')} were averaged by sample and target, from {cycles}"
    if left_out := int(is_well.sum()) - len(wells):
        note += f"; {left_out:,} of controls, or omitted, were left out"
    return Matrix(
        means.to_numpy(),
        means.index,
        means.columns,
        {name: facts[name] for name in facts if name in meant or facts[name].nunique() > 1},
        notes=(f"{note}.",),
        unit="ct",
        undetected=undetected.to_numpy() if undetected.any(axis=None) else None,
    )
