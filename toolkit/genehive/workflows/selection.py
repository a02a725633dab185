"""``select``: choose a panel, validate the choosing, and save and track it all."""

import time
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from genehive.dataset import Dataset
from genehive.errors import InputError
from genehive.files import write_text
from genehive.models.formula import formula_text
from genehive.models.model import Model
from genehive.models.population import assumed_shares
from genehive.options import Option, resolve_options
from genehive.pipeline.composing import compose
from genehive.pipeline.fitting import Fit, fit_rows
from genehive.pipeline.seeds import SEED, RunStream, child_seed
from genehive.results.genes import Expression
from genehive.results.signal import signal_of
from genehive.results.tables import panel_table, predictions_table
from genehive.runs.attempts import successes
from genehive.runs.forecast import Forecast
from genehive.runs.preparing import Pairing, Prepared
from genehive.runs.session import Session
from genehive.runs.workspace import Workspace
from genehive.validation.confounders import confounders
from genehive.validation.estimate import held_out_score, left_out_figures, summarise, uncut
from genehive.validation.outer import FoldResult
from genehive.validation.permutation import permutation_test, run_shuffle
from genehive.validation.plan import OuterFold, Plan, identity_of
from genehive.workflows.arguments import read_data, sort_arguments
from genehive.workflows.result import Result

_SAMPLES_IN_THE_EXAMPLE = 10
_OPTIONS = (SEED, Option("permutations", int, 0, "Shuffles of the labels", low=0, high=100_000))


def select(
    data: Any,
    method: Any = None,
    *,
    validate: bool = True,
    permutations: int = 0,
    random_state: int = 0,
    **options: Any,
) -> Result:
    """Choose a gene panel, and estimate on held-out samples how well it will do.

    If it is interrupted, the same call goes on from the fits that were finished.

    Parameters
    ----------
    data
        What ``genehive.read`` returns, or a file, ``"example:srbct"`` or a DataFrame with
        its options, such as ``labels`` and ``label_column``. A list of them is several cohorts.
    method, preprocess, prefilter, search, fitness, classifier, options
        A named method, stages to swap into it, and their options. See ``genehive.compose``.
    max_genes, include, exclude
        The cap on the panel, and the genes that it must and must not hold.
    signature
        A published panel, to validate as it is. It, ``include`` and ``exclude`` take list files.
    sensitivity, specificity, threshold, prevalence
        One way to set the cut-off of a two-class test, and the population that it is for.
    max_evaluations, time_limit
        Limits on the search of each fit, in candidates and in seconds.
    panel_only
        Make a model that needs no gene outside the panel.
    trust
        Import paths that a method file may name.
    knowledge
        A folder from ``genehive knowledge``, for a method that needs one.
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
    figures
        ``"png"``, ``"pdf"`` or both, to have the figures in those formats too.
    status
        Receives a line of progress now and then.
    """
    arguments = sort_arguments(data, options)
    composed = compose(method, **arguments.method)
    plan = arguments.plan
    setting = arguments.setting
    given = {"seed": random_state, "permutations": permutations}
    seed, permutations = resolve_options(_OPTIONS, given, "select").values()
    prepared = Prepared(read_data(data, arguments), [composed], arguments.knowledge)
    dataset, pairing = prepared.dataset, prepared.pair(composed, alone=True)
    validate = validate and prepared.training.y is not None
    outer = prepared.testing_unseen(prepared.outer_folds(plan, seed)) if validate else []
    if permutations and not outer:
        raise InputError("A permutation test needs labels and validation. Drop --permutations.")
    workspace = Workspace.hidden(setting.out, f"{dataset.name}-{composed.name}", pairing.key)
    fewer = "--permutations or --folds" if permutations else "--folds or --repeats"
    forecast = Forecast(1 + len(outer) * (1 + permutations), fewer)

    with Session(setting, workspace, forecast) as session:
        with session.warning_once():
            fitted, expression = _final_fit(session, forecast, pairing, dataset, seed)
        folds = successes(session.attempts(pairing.fits(outer, controls=True), "Validating"))
        figures = {}
        if folds:
            figures = _validated(session, prepared, pairing, plan, folds, seed)
            if permutations:
                null = _shuffled_scores(session, prepared, pairing, plan, permutations, seed)
                figures["permutation"] = permutation_test(
                    held_out_score(uncut(folds), pairing.training), null
                )
        model = None
        if fitted.predictor:
            model = Model.named(fitted.predictor, fitted.reads, composed.name, dataset)
        result = Result(
            outcome=prepared.training.outcome,
            method=prepared.named(composed).to_dict(),
            seed=seed,
            data=_describe_data(prepared),
            signal=signal_of(figures),
            genes=panel_table(expression, fitted, folds),
            predictions=predictions_table(dataset.X.index, prepared.training, folds),
            required_genes=len(model.required_genes) if model else None,
            fitted_model=model,
            **_describe_fit(fitted, prepared),
            **figures,
        )

        def write(folder: Path) -> None:
            from genehive.report.selection import write_report

            result.write_tables(folder)
            if model:
                model.save(folder / "model")
                _write_formula(model, fitted, prepared, folder)
            write_report(result, expression, model, folder, figures=setting.figures)

        return replace(result, **session.publish(result.record, write))


def _final_fit(
    session: Session, forecast: Forecast, pairing: Pairing, dataset: Dataset, seed: int
) -> tuple[Fit, Expression]:
    """Fit on all the samples, here, so that its progress shows and foretells the rest."""
    foretell, started = forecast.watching(pairing.method), time.perf_counter()

    def progress(candidates: int) -> None:
        foretell(candidates)
        session.show(f"Selecting genes: {candidates:,} candidates")

    session.show("Selecting genes")
    stream = child_seed(seed, RunStream.FINAL_FIT)
    fitted, samples = fit_rows(pairing.method, pairing.training, None, stream, progress)
    if forecast.fits > 1:
        forecast.fitted(time.perf_counter() - started)
    return fitted, Expression.of(dataset, fitted, samples)


def _validated(
    session: Session,
    prepared: Prepared,
    pairing: Pairing,
    plan: Plan,
    results: list[FoldResult],
    seed: int,
) -> dict[str, Any]:
    training, dataset = pairing.training, prepared.dataset
    folds: list[OuterFold] = [result.fold for result in results]
    fits = [
        {
            "repeat": result.fold.repeat,
            "fold": result.fold.index,
            "panel": training.genes[result.panel].tolist(),
            training.outcome.measure: held_out_score([result], training),
            "search_score": result.search_score,
            "search_accuracy": result.search_accuracy,
            "cut_short": result.cut_short,
        }
        for result in results
    ]
    figures: dict[str, Any] = summarise(results, training) | {
        "held_out_calls": sum(len(fold.test) for fold in folds),
        "validation": plan.to_dict(folds)
        | {"identity": identity_of(folds, dataset.X.index), "fits": fits},
    }
    if dataset.cohorts is not None and folds[0].cohort:
        figures["cohorts"] = left_out_figures(
            results, sorted(set(dataset.cohorts)), training, "cohort"
        )
    by_batch = pairing.fits(prepared.testing_unseen(prepared.batch_folds(seed)))
    if by_batch and dataset.batches is not None:
        left_out = successes(session.attempts(by_batch, "Leaving out batches"))
        figures["batches"] = left_out_figures(
            uncut(left_out), sorted(set(dataset.batches)), training, "batch"
        )
    across = figures.get("batches", {}).get(training.outcome.measure)
    return figures | {
        "confounders": confounders(dataset, training, uncut(results), across_batches=across)
    }


def _shuffled_scores(
    session: Session, prepared: Prepared, pairing: Pairing, plan: Plan, count: int, seed: int
) -> list[float]:
    # Options that were tuned on the true labels do not help with shuffled ones. The exposure only
    # keeps the test sets as small as they were.
    tuned = [each for each in prepared.exposures.values() if not each.unseen]
    seen = [each.seen.tolist() for each in tuned]
    jobs = [
        pairing.job(
            partial(
                run_shuffle,
                plan=plan,
                tuned=tuned,
                seed=child_seed(seed, RunStream.SHUFFLES, number),
            ),
            [asdict(plan), seen, seed, number],
        )
        for number in range(count)
    ]
    return [record["score"] for record in session.records(jobs, "Shuffling labels")]


def _write_formula(model: Model, fitted: Fit, prepared: Prepared, folder: Path) -> None:
    """Its example is the median of one class, so that the page holds nobody's own values."""
    dataset, strata = prepared.dataset, prepared.training.strata
    rows = np.flatnonzero(strata == strata.max())[:_SAMPLES_IN_THE_EXAMPLE]
    sample = dataset.X.iloc[rows, fitted.reads].median().to_numpy()
    names, clinical = model.panel, None
    if dataset.covariates is not None:
        names = [*names, *dataset.covariates]
        clinical = dataset.covariates.iloc[rows].median().to_numpy()
    if text := formula_text(model.predictor, names, sample, clinical):
        write_text(text, folder / "formula.txt")


def _describe_data(prepared: Prepared) -> dict[str, Any]:
    dataset = prepared.dataset
    return {
        "name": dataset.name,
        "checksum": dataset.checksum,
        **prepared.inspection.to_dict(),
        "positive_class": dataset.positive_class,
        "notes": list(dataset.notes),
    }


def _describe_fit(fitted: Fit, prepared: Prepared) -> dict[str, Any]:
    """Give columns their names back."""
    genes, search = prepared.dataset.X.columns, fitted.search
    calibration = fitted.predictor and fitted.predictor.calibration
    own = ("score", "accuracy", "candidates", "seconds")
    steps = ("candidates", "score", "size")
    front = search.front if search else ()
    return {
        "panel": genes[fitted.panel].tolist(),
        "search": search and {name: getattr(search, name) for name in own},
        "cut_short": fitted.cut_short,
        "trace": search and [dict(zip(steps, step, strict=True)) for step in search.trace],
        "front": [scores | {"panel": genes[columns].tolist()} for columns, scores in front] or None,
        "details": dict(fitted.details),
        "preprocessing": list(fitted.notes),
        "hedge": calibration.hedge if calibration else 0.0,
        "assumed_shares": fitted.predictor and assumed_shares(fitted.predictor),
    }
