"""Lays out a comparison, checks it, and runs it."""

from dataclasses import dataclass, replace
from typing import Any

from genehive.errors import InputError, listing
from genehive.method import Method
from genehive.options import Option, resolve_options
from genehive.pipeline.fitting import SEED
from genehive.results.comparison import Comparison
from genehive.runs.forecast import Forecast
from genehive.runs.session import Session, Setting
from genehive.runs.tracking.runs import digest
from genehive.runs.units import Cohort
from genehive.validation.plan import OuterFold, Plan, batch_folds
from genehive.validation.statistics import overlap_ratio
from genehive.validation.tuned_samples import on_unseen_samples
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
    **options
        Those of ``genehive.select``, for every method and data set. ``max_evaluations`` or
        ``time_limit`` gives the methods equal budgets.
    """
    design, setting = design_comparison(
        data, methods, seeds=seeds, validate=validate, random_state=random_state, **options
    )
    return design.run(setting)


@dataclass(frozen=True)
class Design:
    """A checked comparison. ``cells`` has one entry for each method on each data set."""

    cells: list[Cell]
    plan: Plan | None
    seeds: range

    def run(self, setting: Setting) -> Comparison:
        methods = list(dict.fromkeys(cell.method.name for cell in self.cells))
        key = digest([cell.key for cell in self.cells])
        work = [(cell, at) for cell in self.cells for at in range(len(cell.units))]
        forecast = Forecast(len(work), "--methods, --seeds or --folds")
        with Session("compare", listing(methods, most=4), key, setting, forecast) as session:
            session.show(f"Comparing: 0 of {len(work):,} fits")
            finished = session.as_completed([cell.units[at] for cell, at in work])
            for done, (index, outcome) in enumerate(finished, 1):
                cell, at = work[index]
                cell.add(at, outcome)
                if cell.complete:
                    session.log(cell.tracked())
                session.show(f"Comparing: {done:,} of {len(work):,} fits")
            description = {
                "design": key,
                "seeds": list(self.seeds),
                "validation": self.plan and self.plan.to_dict(),
            }
            return session.publish(Comparison, description | findings(self.cells), {})


def design_comparison(
    data: Any,
    methods: Any,
    *,
    seeds: int = 1,
    validate: bool = True,
    random_state: int = 0,
    **options: Any,
) -> tuple[Design, Setting]:
    """Check the arguments of ``compare`` and read the data, without fitting anything."""
    given = {"seed": random_state, "seeds": seeds, "validate": validate}
    first, seeds, validate = resolve_options(_OPTIONS, given, "compare").values()
    arguments = sort_arguments(options)
    composed = entrants(methods, arguments.method)
    plan = arguments.plan if validate else None
    seed_range = range(first, first + seeds)
    cells = []
    for cohort in _cohorts(data, composed, arguments):
        every = _folds(cohort, plan, seed_range)
        batches = batch_folds(cohort.training, cohort.dataset.batches, first) if plan else []
        # What one method was tuned on tests none of them, so that the folds stay identical.
        folds, batches = (
            on_unseen_samples(each, cohort.training, cohort.tuned) for each in (every, batches)
        )
        fits = [*map(cohort.whole, seed_range), *folds, *batches]
        overlap = overlap_ratio(every) if plan else 0.0
        cells += [
            Cell(cohort, method, seed_range, overlap, cohort.units(method, fits), len(batches))
            for method in composed
        ]
    return Design(cells, plan, seed_range), arguments.setting


def _cohorts(data: Any, methods: list[Method], arguments: Arguments) -> list[Cohort]:
    sources = list(data) if isinstance(data, list | tuple) else [data]
    if not sources:
        raise InputError("There is no data set to compare on. Give at least one.")
    cohorts = [Cohort(read_data(each, arguments), methods, arguments.knowledge) for each in sources]
    names = [cohort.dataset.name for cohort in cohorts]
    checksums = [cohort.dataset.checksum for cohort in cohorts]
    for at, cohort in enumerate(cohorts):
        if checksums.index(checksums[at]) < at:
            raise InputError(f"{names[at]} repeats an earlier data set. Give each one once.")
        if names.count(names[at]) > 1:
            cohort.dataset = replace(cohort.dataset, name=f"{names[at]} ({at + 1})")
    return cohorts


def _folds(cohort: Cohort, plan: Plan | None, seeds: range) -> list[OuterFold]:
    """Return every seed's folds, numbered as further repeats."""
    return [
        replace(fold, repeat=at * plan.repeats + fold.repeat)
        for at, seed in enumerate(seeds)
        if plan
        for fold in plan.split(cohort.training, seed)
    ]
