"""``select``: choose a panel, validate the choosing, and save and track it all."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from genehive.contracts import Training
from genehive.dataset import Dataset
from genehive.errors import InputError, unknown_name
from genehive.fitting import Fit, check_fit, child_seed, fit
from genehive.forecast import Forecast
from genehive.inspection import prepare, where_labels_are
from genehive.method import Method, Names, compose
from genehive.models import Model
from genehive.options import Option, resolve_options
from genehive.parallel import Workers
from genehive.reading import as_dataset
from genehive.report import write_report
from genehive.resources import load_resources
from genehive.results.folder import NewFolder
from genehive.results.record import build_record
from genehive.results.result import Result
from genehive.results.tables import panel_table, predictions_table
from genehive.scale import preprocessing_plan
from genehive.scoring import with_class_codes
from genehive.tracking import Tracker
from genehive.validation.outer import FoldResult
from genehive.validation.plan import Plan
from genehive.validation.procedure import Validation, outer_folds, run_validation

PathLike = str | os.PathLike[str]
Status = Callable[[str], None]

RUN_OPTIONS = (
    Option("seed", int, 0, "Seed of every random choice", low=0, high=2**53),
    Option("jobs", int, None, "Worker processes; -1 for one on each core", low=-1),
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
    composed = _with_gene_names(composed, dataset)
    if composed.exclude:
        dataset = replace(dataset, X=dataset.X.drop(columns=list(composed.exclude)))
    dataset, inspection = prepare(dataset)
    coded, training = ready_to_fit(replace(composed, exclude=()), dataset, knowledge)
    outer = outer_folds(coded, training, plan, seed) if validate and dataset.y is not None else []
    if permutations and not outer:
        raise InputError("A permutation test needs labels and validation. Drop --permutations.")
    destination = NewFolder(out, f"{dataset.name}-{composed.name}")

    def run(doing: str, units: Sequence[Callable[[], Any]]) -> list[Any]:
        outcomes: list[Any] = []
        show(f"{doing}: 0 of {len(units)}")
        for outcome in workers.run(units):
            outcomes.append(outcome)
            if isinstance(outcome, FoldResult):
                forecast.fitted(outcome.seconds)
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
                coded, dataset, training, plan, outer, permutations, seed, run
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
        where = f"{run_id} in {tracker.uri}" if run_id else f"none. {tracker.problem}"
        return replace(result, record={**result.record, "mlflow_run_id": run_id}, tracking=where)


def _with_gene_names(method: Method, dataset: Dataset) -> Method:
    """Let a symbol stand for its probes among the included and excluded genes."""

    def columns(name: str) -> list[str]:
        if name in dataset.X.columns:
            return [name]
        symbols = dataset.symbols
        if symbols is None or not (symbols == name).any():
            raise unknown_name("gene", name, dataset.X.columns)
        return symbols.index[symbols == name].tolist()

    include, exclude = (
        [column for name in names for column in columns(name)]
        for names in (method.include, method.exclude)
    )
    if len(set(exclude)) == dataset.X.shape[1]:
        raise InputError("Every gene is excluded. Exclude fewer.")
    return compose(method, include=include, exclude=exclude)


def ready_to_fit(
    method: Method, dataset: Dataset, knowledge: PathLike | None = None
) -> tuple[Method, Training]:
    """Return the method and the data as ``fit`` takes them, or refuse the pair."""
    if dataset.y is None and method.needs_labels:
        raise InputError(
            f"{dataset.name} has no class labels, which the method {method.name} needs. "
            + where_labels_are(dataset)
        )
    training = dataset.training()
    check_fit(method, training)
    preprocessing_plan(method, training)
    resources = load_resources(method, dataset.X.columns.tolist(), knowledge)
    classifier = with_class_codes(method.classifier, dataset.classes)
    return replace(method, classifier=classifier), replace(training, resources=resources)


def _save(
    record: dict[str, Any],
    method: Method,
    dataset: Dataset,
    fitted: Fit,
    validation: Validation,
    destination: NewFolder,
) -> Result:
    model = None if fitted.classifier is None else Model.from_fit(fitted, method, dataset)
    result = Result(
        record | {"required_genes": model and len(model.required_genes)},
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
