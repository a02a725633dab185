"""Lays out a comparison, checks it, and runs it."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from genehive.errors import InputError, listing
from genehive.files import digest
from genehive.method import Method
from genehive.options import Option, resolve_options
from genehive.pipeline.seeds import SEED
from genehive.reading.inputs import are_samples
from genehive.results.comparison import Comparison
from genehive.runs.forecast import Forecast
from genehive.runs.preparing import Prepared
from genehive.runs.session import Session, Setting
from genehive.validation.plan import OuterFold, Plan
from genehive.validation.statistics import overlap_ratio
from genehive.workflows.arguments import Arguments, read_data, sort_arguments
from genehive.workflows.comparison.entrants import entrants
from genehive.workflows.comparison.findings import Cell, findings

_OPTIONS = (
    SEED,
    Option("seeds", int, 1, "Seeds to run, counting up from the first", low=1, high=10_000),
    Option("validate", bool, True, "Whether to run the outer folds"),
)


def compare(
    data: Any,
    methods: Any,
    *,
    seeds: int = 1,
    validate: bool = True,
    pool: bool = False,
    random_state: int = 0,
    **options: Any,
) -> Comparison:
    """Compare methods on identical folds. The same call again does only what is missing.

    Parameters
    ----------
    data
        One data set or a list of them, each as ``genehive.select`` takes it.
    methods
        Names, method files or what ``genehive.compose`` returns; or a mapping from the names to
        show to any of those.
    seeds, random_state
        How many seeds to run, and the first. Each has its own folds and its own final panel,
        which are those of ``select`` with that seed.
    validate
        False leaves out the folds, and so every figure but the searches' own.
    pool
        Take the data sets as the cohorts of one study, and leave each out in turn.
    **options
        Those of ``genehive.select``, for every method and data set. ``max_evaluations`` or
        ``time_limit`` gives the methods equal budgets, and each ``signature`` is one more method.
    """
    design, setting = design_comparison(
        data,
        methods,
        seeds=seeds,
        validate=validate,
        pool=pool,
        random_state=random_state,
        **options,
    )
    return design.run(setting)


@dataclass(frozen=True)
class PlannedComparison:
    """A checked comparison. ``cells`` has one entry for each method on each data set."""

    cells: list[Cell]
    plan: Plan | None
    seeds: range

    def run(self, setting: Setting) -> Comparison:
        methods = list(dict.fromkeys(cell.method.name for cell in self.cells))
        key = digest([cell.key for cell in self.cells])
        work = [(cell, at) for cell in self.cells for at in range(len(cell.fits))]
        forecast = Forecast(len(work), "--methods, --seeds or --folds")
        name = listing(methods, most=4)
        with Session.of_study("compare", name, key, setting, forecast) as session:
            fits = [cell.fits[at] for cell, at in work]
            for index, attempt in session.as_completed(fits, "Comparing"):
                cell, at = work[index]
                cell.add(at, attempt)
                if cell.complete:
                    session.log(cell.tracked())
            result = Comparison(
                design=key,
                seeds=list(self.seeds),
                validation=self.plan
                and self.plan.to_dict(
                    [each.fold for each in self.cells[0].folds if each.fold.cohort]
                ),
                **findings(self.cells),
                **session.account({}),
            )

            def write(folder: Path) -> None:
                from genehive.report.comparison import write_report

                result.write_tables(folder)
                write_report(result, folder, figures=setting.figures)

            return replace(result, **session.publish(result.record, write))


def design_comparison(
    data: Any,
    methods: Any,
    *,
    seeds: int = 1,
    validate: bool = True,
    pool: bool = False,
    random_state: int = 0,
    **options: Any,
) -> tuple[PlannedComparison, Setting]:
    """Check the arguments of ``compare`` and read the data, without fitting anything."""
    given = {"seed": random_state, "seeds": seeds, "validate": validate}
    first, seeds, validate = resolve_options(_OPTIONS, given, "compare").values()
    arguments = sort_arguments(data, options)
    composed = entrants(methods, arguments.method)
    plan = arguments.plan if validate else None
    seed_range = range(first, first + seeds)
    cells = []
    for prepared in _prepare([data] if pool else data, composed, arguments):
        every = _folds(prepared, plan, seed_range)
        batches = prepared.batch_folds(first) if plan else []
        # What one method was tuned on tests none of them, so that the folds stay identical.
        folds, batches = prepared.testing_unseen(every), prepared.testing_unseen(batches)
        fits = [*map(prepared.whole, seed_range), *folds, *batches]
        overlap = overlap_ratio(every) if plan else 0.0
        cells += [
            Cell(
                prepared,
                method,
                seed_range,
                overlap,
                prepared.pair(method).fits(fits),
                len(batches),
            )
            for method in composed
        ]
    return PlannedComparison(cells, plan, seed_range), arguments.setting


def _prepare(data: Any, methods: list[Method], arguments: Arguments) -> list[Prepared]:
    sources = list(data) if isinstance(data, list | tuple) else [data]
    if all(isinstance(each, str | os.PathLike) for each in sources) and are_samples(sources):
        sources = [sources]
    if not sources:
        raise InputError("There is no data set to compare on. Give at least one.")
    data_sets = [
        Prepared(read_data(each, own), methods, arguments.knowledge)
        for each, own in zip(sources, _each(arguments, len(sources)), strict=True)
    ]
    names = [prepared.dataset.name for prepared in data_sets]
    checksums = [prepared.dataset.checksum for prepared in data_sets]
    for at, prepared in enumerate(data_sets):
        prepared.require_outcome()
        if checksums.index(checksums[at]) < at:
            raise InputError(f"{names[at]} repeats an earlier data set. Give each one once.")
        if names.count(names[at]) > 1:
            prepared.dataset = replace(prepared.dataset, name=f"{names[at]} ({at + 1})")
    return data_sets


def _each(arguments: Arguments, count: int) -> list[Arguments]:
    """Give each data set its own sample sheet, if there is one for each."""
    sheets = arguments.reading.get("labels")
    if not (isinstance(sheets, list | tuple) and len(sheets) == count > 1):
        return [arguments] * count
    return [replace(arguments, reading=arguments.reading | {"labels": sheet}) for sheet in sheets]


def _folds(prepared: Prepared, plan: Plan | None, seeds: range) -> list[OuterFold]:
    """Return every seed's folds, numbered as further repeats."""
    return [
        replace(fold, repeat=at * plan.repeats + fold.repeat)
        for at, seed in enumerate(seeds)
        if plan
        for fold in prepared.outer_folds(plan, seed)
    ]
