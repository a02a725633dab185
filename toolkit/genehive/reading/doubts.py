"""Stops a selection whose question is plainly not the one that was meant."""

import re
from collections.abc import Iterator
from shlex import quote

import numpy as np
import pandas as pd

from genehive.dataset import Dataset
from genehive.errors import InputError, counted, listing
from genehive.reading import names, roles
from genehive.reading.conditions import EVERY
from genehive.reading.events import event_coding
from genehive.reading.tables import texts_of
from genehive.reading.tissues import mixed_tissues

FEWEST_EVENTS = 10
_MOST_NUMBERED_CLASSES, _MOST_WHOLE_NUMBERED_CLASSES = 8, 35
_MONTHS_FOR_YEARS = 9
"""Follow-up that is this many times as long in one cohort is likely in another unit."""

# These are matched whole, against `heading(name)`.
_ENDPOINT = (
    "os|pfs|pfi|rfs|dfs|dfi|dss|dmfs|efs|(overall|[a-z]+free)?surv(ival)?|vital|dead|death|died"
    "|deceased|relapsed?|recurrence|progression|metastasis|censor(ed|ing)?|fu(stat)?"
)
_HEADS_EVENT = re.compile(
    f"(event|status|e(?=..))?({_ENDPOINT})?(event|status|ind(icator)?)?(ch1)?"
)
_TIME_WORD = re.compile("time|days|weeks|months|years|followup")
_HEADS_TIME = re.compile(
    f"t?({_TIME_WORD.pattern}|{_ENDPOINT}|event|to|in|of|until|last|contact)+(ch1)?"
)


def check_question(dataset: Dataset) -> None:
    """Refuse a selection that would answer the wrong question. A prediction needs no check."""
    for doubt in doubts(dataset):
        raise InputError(doubt)


def doubts(dataset: Dataset) -> Iterator[str]:
    """Yield each reason to stop, with the option that settles it."""
    if dataset.survival is not None:
        yield from _about_survival(dataset, dataset.survival[dataset.labelled])
    elif dataset.label_name not in dataset.settled and dataset.y is not None:
        yield from _about_classes(dataset, dataset.label_name or "class", dataset.y.dropna())
    if dataset.labelled.any() and (mixture := mixed_tissues(dataset)):
        sizes = listing(f"{name} ({size:,})" for name, size in mixture.sizes.items())
        yield (
            f"The samples mix tissues that {dataset.label_name or 'the outcome'} does not tell "
            f"apart: {mixture.column} has {sizes}. Choose with --where "
            f"{quote(mixture.column + '=' + mixture.meant)}, or keep them all with "
            f"{_keep_all(mixture.column)}."
        )
    if dataset.covariates is not None and dataset.cohorts is not None:
        given = dataset.covariates.notna().groupby(dataset.cohorts).any()
        for each in dataset.encoding:
            lacking = given.index[~given[each.columns[0]]].tolist()
            if lacking and each.name not in dataset.settled:
                yield (
                    f"The covariate {each.name} is not given for {listing(lacking)}. Use one "
                    f"heading in every cohort, or go on with {_keep_all(each.name)}."
                )


def _keep_all(column: str) -> str:
    return f"--where {quote(f'{column}={EVERY}')}"


def _about_survival(dataset: Dataset, survival: pd.DataFrame) -> Iterator[str]:
    name, events = dataset.label_name or "event", int(survival["event"].sum())
    if events < FEWEST_EVENTS:
        yield (
            f"{name} has {counted(events, 'event')} among {counted(len(survival), 'sample')} with "
            f"a time and a status, and a panel needs at least {FEWEST_EVENTS}. Check "
            "--event-column, or add samples or a cohort."
        )
    elif survival["time"][survival["event"] == 1].min() == survival["time"].max():
        yield "No sample is followed beyond the first event. Check --time-column."
    elif name in dataset.settled:
        return
    elif events == len(survival):
        yield (
            f"{name} marks no sample as censored. Those without the event need a status and a time "
            "too (--time-column A,B takes the time from B where A is empty); "
            f"if all did have it, go on with {_keep_all(name)}."
        )
    elif dataset.cohorts is not None:
        longest = survival["time"].groupby(dataset.cohorts).max()
        if longest.max() > _MONTHS_FOR_YEARS * longest.min():
            yield (
                f"Follow-up runs to {longest.max():g} in {longest.idxmax()} and to "
                f"{longest.min():g} in {longest.idxmin()}. Give the times in one unit; if they "
                f"are, go on with {_keep_all(name)}."
            )


def _about_classes(dataset: Dataset, name: str, y: pd.Series) -> Iterator[str]:
    values, words = roles.numbers(y.tolist())
    distinct, sizes = np.unique(values[~np.isnan(values)], return_counts=True)
    # Classes may be numbered too, but then none is a fraction, or of a single sample.
    numbered = (distinct % 1 == 0).all() and (sizes > 1).all()
    most = _MOST_WHOLE_NUMBERED_CLASSES if numbered else _MOST_NUMBERED_CLASSES
    if len(distinct) > max(most, len(words)):
        middle = f"{np.nanmedian(values):g}"
        yield (
            f"{name} is a continuous number ({len(distinct):,} values from {distinct[0]:g} to "
            f"{distinct[-1]:g}), not classes. If it is a time, use --time-column {quote(name)} "
            f"with --event-column; otherwise cut it, as in --merge 'low<{middle}' "
            f"--merge 'high>={middle}'."
        )
    elif time := _time_beside(dataset, name):
        yield (
            f"{name} is an event beside the time {time}: as classes, it would ignore how long each "
            f"sample was followed. Use --time-column {quote(time)} --event-column {quote(name)}, "
            f"or keep it as classes with --classes {quote(','.join(dataset.classes))}."
        )
    if dataset.cohorts is not None:
        classes = {cohort: set(own) for cohort, own in y.groupby(dataset.cohorts)}
        for cohort, own in classes.items():
            others = set().union(*(each for key, each in classes.items() if key != cohort))
            if len(own) > 1 and others and own.isdisjoint(others):
                yield (
                    f"{cohort} has the classes {listing(sorted(own))}, and the other cohorts "
                    f"{listing(sorted(others))}. Say which are the same with --merge NAME=A,B, "
                    "or name those you want with --classes."
                )
                break


def _time_beside(dataset: Dataset, label: str) -> str | None:
    """Return the follow-up time that belongs to a label, if the label is an event."""
    event = _HEADS_EVENT.fullmatch(names.heading(label))
    if not event or len(dataset.classes) != 2 or dataset.annotations is None:
        return None
    if dataset.classes != ["1", "2"] and event_coding("", dataset.classes) is None:
        return None
    # A bare "time" belongs to a bare "event", if there is one.
    others = {names.heading(str(name)) for name in dataset.annotations if name != label}
    times, not_its_own = [], {"days", "years", *(["time"] if "event" in others else [])}
    for name, cells in dataset.annotations[dataset.labelled].items():
        heading = names.heading(str(name))
        if name != label and _HEADS_TIME.fullmatch(heading) and heading not in not_its_own:
            values, words = roles.numbers(texts_of(cells))
            known = values[~np.isnan(values)]
            if not words and len(np.unique(known)) > _MOST_NUMBERED_CLASSES:
                times.append((bool(event[2]) and event[2] in heading, len(known), str(name)))
    return max(times, key=lambda each: each[:2])[2] if times else None
