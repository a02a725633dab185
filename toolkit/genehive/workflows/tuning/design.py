"""Lays out a tuning and checks it: the space, the objectives, and who sees which samples."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from genehive.contracts import Ints
from genehive.errors import InputError
from genehive.method import STAGES
from genehive.options import Option, resolve_options
from genehive.pipeline.composing import compose
from genehive.pipeline.seeds import SEED, RunStream, child_seed
from genehive.results.tuning import Tuning
from genehive.runs.preparing import Prepared
from genehive.runs.session import Setting
from genehive.validation.plan import Plan
from genehive.validation.statistics import overlap_ratio
from genehive.validation.tuned_samples import Exposure, marks, on_unseen_samples
from genehive.workflows.arguments import read_data, sort_arguments
from genehive.workflows.tuning.objectives import objective_names, objectives_for
from genehive.workflows.tuning.procedure import PlannedTuning
from genehive.workflows.tuning.rounds import Round
from genehive.workflows.tuning.space import Space

_OPTIONS = (
    SEED,
    Option("trials", int, 30, "Settings to try, the defaults first", low=1, high=100_000),
    Option("holdout", float, None, "Share hidden from the tuning", above=0, high=0.9),
    Option("prune", bool, True, "Whether to stop trials that lag"),
    Option("storage", str, None, "Database that several commands take trials from"),
)


def tune(data: Any, method: Any = None, **options: Any) -> Tuning:
    """Tune a method's options, and test the outcome on samples that the tuning never saw.

    The same call again resumes, and with more ``trials`` goes on.

    Parameters
    ----------
    data, method, random_state
        As in ``genehive.select``, whose other options apply too. Whatever ``options`` sets is
        not tuned.
    trials
        How many settings to try, 30 by default. The first is the method as given.
    objective
        One or more of ``accuracy`` (the default), ``fitness``, ``size``, ``stability`` and
        ``time``. Of several, the first picks the method from the Pareto front.
    space
        What to tune, such as ``{"search.limit": None, "search.colony_size": (10, 40),
        "classifier": ["svm", "knn"]}``. By default, every option that declares a range.
    holdout
        By default the tuning is repeated without each fold, so that every sample judges it. This
        is the cheap way: it is done once, and judged on this share of the samples.
    prune
        Whether a trial that lags after some folds is stopped, with one objective.
    storage
        The URL of a database, from which several commands can take trials of one tuning.
    """
    design, setting = design_tuning(data, method, **options)
    return design.run(setting)


def design_tuning(
    data: Any,
    method: Any = None,
    *,
    trials: int = 30,
    objective: str | Sequence[str] = "accuracy",
    space: Mapping[str, Any] | None = None,
    holdout: float | None = None,
    prune: bool = True,
    storage: str | None = None,
    random_state: int = 0,
    **options: Any,
) -> tuple[PlannedTuning, Setting]:
    """Check the arguments of ``tune`` and read the data, without fitting anything."""
    given = {
        "seed": random_state,
        "trials": trials,
        "holdout": holdout,
        "prune": prune,
        "storage": storage,
    }
    seed, trials, holdout, prune, storage = resolve_options(_OPTIONS, given, "tune").values()
    arguments, names = sort_arguments(data, options), objective_names(objective)
    base = replace(compose(method, **arguments.method), tuned_folds=())
    kinds = ("search",) if "fitness" in names else STAGES
    variations = Space(base, space or {}, arguments.method.get("options", ()), kinds)
    as_read = read_data(data, arguments)
    prepared = Prepared(as_read, [base], arguments.knowledge)
    training = prepared.training
    prepared.require_outcome()
    prepared.pair(base)
    objectives = objectives_for(names, variations, training.outcome)

    plan = arguments.plan

    def round_on(rows: Ints) -> Round:
        folds = plan.split(training.take_samples(rows), child_seed(seed, RunStream.TUNING_FOLDS))
        if "stability" in names and len(folds) < 2:
            raise InputError("Stability needs at least two folds. Raise --repeats.")
        return Round(
            prepared=prepared,
            space=variations,
            objectives=objectives,
            inner=[replace(fold, train=rows[fold.train], test=rows[fold.test]) for fold in folds],
            seed=seed,
            prune=prune and names in (("accuracy",), ("fitness",)),
        )

    rows, exposures = np.arange(len(training.X)), list(prepared.exposures.values())
    every = plan.split(training, seed)
    if holdout:
        hiding = Plan(repeats=1, test_size=holdout)
        stream = child_seed(seed, RunStream.TUNING_HOLDOUT)
        rows = hiding.split(replace(training, cohorts=None), stream)[0].train
        exposures.append(Exposure(np.isin(np.arange(len(training.X)), rows), []))
    elif plan.test_size is None:
        every = [fold for fold in every if fold.repeat == 0]  # which tests each sample once
    outer, batches = (
        on_unseen_samples(each, training, exposures) for each in (every, prepared.batch_folds(seed))
    )
    final = round_on(rows)
    seen = as_read.take_samples(as_read.X.index.isin(prepared.dataset.X.index[rows]))
    design = PlannedTuning(
        final=final,
        outer=outer,
        batches=batches,
        blind=[final if holdout else round_on(fold.train) for fold in (*outer, *batches)],
        marks=dict(zip(rows.tolist(), marks(seen), strict=True)),
        overlap=overlap_ratio(every),
        plan=plan,
        trials=trials,
        storage=storage,
    )
    return design, arguments.setting
