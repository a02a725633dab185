"""``select``: choose a panel, validate the choosing, and save and track it all."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from genehive.dataset import Dataset
from genehive.errors import InputError
from genehive.method import Method
from genehive.models.model import Model
from genehive.options import Option, resolve_options
from genehive.pipeline.composing import Names, compose
from genehive.pipeline.fitting import SEED, Fit, child_seed, fit
from genehive.reading import as_dataset
from genehive.report import write_report
from genehive.results.record import build_record
from genehive.results.result import Result
from genehive.results.tables import panel_table, predictions_table
from genehive.runs.folder import NewFolder
from genehive.runs.forecast import Forecast
from genehive.runs.preparing import prepare_for, ready_to_fit, with_gene_names
from genehive.runs.tracking import Tracker
from genehive.runs.workers import JOBS, Workers
from genehive.validation.estimate import hedge_for
from genehive.validation.outer import FoldResult
from genehive.validation.plan import Plan
from genehive.validation.procedure import Validation, run_validation
from genehive.validation.tuned_samples import on_unseen_samples

PathLike = str | os.PathLike[str]
Status = Callable[[str], None]

RUN_OPTIONS = (
    SEED,
    JOBS,
    Option("permutations", int, 0, "Shuffles of the labels", low=0, high=100_000),
)


def select(
    data: Any,
    method: Any = None,
    *,
    preprocess: Names = None,
    prefilter: Names = None,
    search: str | None = None,
    fitness: str | None = None,
    classifier: Any = None,
    options: Mapping[str, Any] | None = None,
    max_genes: int | None = None,
    include: Names = None,
    exclude: Names = None,
    max_evaluations: int | None = None,
    time_limit: float | None = None,
    panel_only: bool | None = None,
    knowledge: PathLike | None = None,
    validate: bool = True,
    folds: int | str = 5,
    repeats: int = 2,
    test_size: float | None = None,
    permutations: int = 0,
    random_state: int = 0,
    jobs: int | None = None,
    scheduler: str | None = None,
    out: PathLike | None = None,
    track: bool = True,
    tracking_uri: str | None = None,
    status: Status | None = None,
    **read_options: Any,
) -> Result:
    """Choose a gene panel, and estimate on held-out samples how well it will do.

    Parameters
    ----------
    data
        What ``genehive.read`` returns, or a file, ``"example:srbct"`` or a DataFrame with
        ``read_options`` such as ``labels`` and ``label_column``.
    method, preprocess, prefilter, search, fitness, classifier, options
        A named method, stages to swap into it, and their options. See ``genehive.compose``.
    max_genes, include, exclude
        The cap on the panel, and the genes that it must and must not hold.
    max_evaluations, time_limit
        Limits on the search of each fit, in candidates and in seconds.
    panel_only
        Make a model that needs no gene outside the panel.
    knowledge
        A folder from ``genehive knowledge``, for the multi-view method.
    validate, folds, repeats, test_size
        Repeated stratified folds; ``folds="loo"``; or repeated splits that hold out ``test_size``.
    permutations
        Repeat the whole validation on this many shuffles of the labels, for a p-value.
    jobs, scheduler
        Worker processes, or a Dask scheduler's address. Neither changes the result.
    out
        A new folder for the run. By default, one under ``genehive-runs``.
    track, tracking_uri
        Whether to log the run to MLflow, and to which server or store.
    status
        Receives a line of progress now and then.
    """
    composed = compose(
        method,
        preprocess=preprocess,
        prefilter=prefilter,
        search=search,
        fitness=fitness,
        classifier=classifier,
        options=options,
        max_genes=max_genes,
        include=include,
        exclude=exclude,
        max_evaluations=max_evaluations,
        time_limit=time_limit,
        panel_only=panel_only,
    )
    plan = Plan(folds, repeats, test_size)
    given = {"seed": random_state, "jobs": jobs, "permutations": permutations}
    seed, jobs, permutations = resolve_options(RUN_OPTIONS, given, "select").values()
    workers, show = Workers(jobs, scheduler), status or (lambda _: None)
    show("Reading the data")
    dataset = as_dataset(data, **read_options)
    composed = with_gene_names(composed, dataset.X.columns, dataset.symbols)
    dataset, inspection, tuned = prepare_for([composed], dataset)
    coded, training = ready_to_fit(composed, dataset, knowledge)
    outer = plan.split(training, seed) if validate and dataset.y is not None else []
    outer = on_unseen_samples(outer, training, tuned)
    if permutations and not outer:
        raise InputError("A permutation test needs labels and validation. Drop --permutations.")
    destination = NewFolder(out, f"{dataset.name}-{composed.name}")

    def run(doing: str, units: Sequence[Callable[[], Any]]) -> list[Any]:
        outcomes: list[Any] = []
        begun = time.perf_counter()
        show(f"{doing}: 0 of {len(units)}")
        for outcome in workers.run(units):
            outcomes.append(outcome)
            if isinstance(outcome, FoldResult):
                forecast.fitted(outcome.seconds)
            else:  # A shuffle of the labels is a whole validation.
                for _ in outer:
                    forecast.fitted((time.perf_counter() - begun) / len(outcomes) / len(outer))
            show(f"{doing}: {len(outcomes)} of {len(units)}")
        return outcomes

    fewer = "--permutations or --folds" if permutations else "--folds or --repeats"
    forecast = Forecast(1 + len(outer) * (1 + permutations), fewer)

    def searching(candidates: int) -> None:
        show(f"Selecting genes: {candidates:,} candidates")

    with workers, forecast, Tracker(tracking_uri) if track else nullcontext() as tracker:
        show("Selecting genes")
        started = time.perf_counter()
        fitted = fit(coded, training, child_seed(seed, 0), searching)
        validation = Validation([], {})
        if outer:
            forecast.fitted(time.perf_counter() - started)
            validation = run_validation(
                coded, dataset, training, tuned, plan, outer, permutations, seed, run
            )
        show("Writing the report")
        record = build_record(
            composed, seed, dataset, inspection.to_dict(), fitted, validation.figures
        )
        result = _save(record, composed, dataset, fitted, validation, destination)
        if tracker is None:
            return result
        show("Logging to MLflow")
        run_id = tracker.log_run(result.folder)
        where = tracker.whereabouts(run_id)
        return replace(result, record={**result.record, "mlflow_run_id": run_id}, tracking=where)


def _save(
    record: dict[str, Any],
    method: Method,
    dataset: Dataset,
    fitted: Fit,
    validation: Validation,
    destination: NewFolder,
) -> Result:
    hedge = hedge_for(record["held_out"])
    model = None if fitted.classifier is None else Model.from_fit(fitted, method, dataset, hedge)
    result = Result(
        record | {"required_genes": model and len(model.required_genes), "hedge": hedge},
        panel_table(dataset, fitted.panel, validation.folds),
        predictions_table(dataset, validation.folds),
        destination.path,
        fitted_model=model,
    )
    with destination.filling() as folder:
        result.write(folder)
        if model:
            model.save(folder / "model")
        write_report(result, dataset, folder)
    return replace(result, folder=destination.path)
