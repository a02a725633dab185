"""``predict --report``: a validation cohort's page and figures, tracked under the model's run."""

import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import pandas as pd

from genehive.dataset import Dataset
from genehive.errors import InputError
from genehive.files import digest
from genehive.models.model import Model
from genehive.report.external import write_report
from genehive.results.external import ExternalTest
from genehive.results.migrations import migrated
from genehive.runs.folder import read_record
from genehive.runs.forecast import Forecast
from genehive.runs.session import Session, Setting
from genehive.runs.tracking import Run
from genehive.runs.tracking.runs import metrics_of
from genehive.runs.workspace import Workspace


def report_cohort(
    run_dir: str | os.PathLike[str],
    model: Model,
    cohort: Dataset,
    calls: pd.DataFrame,
    notes: Sequence[str],
    **where: Any,
) -> ExternalTest:
    """Put a cohort's calls on record. ``where`` has the fields of a ``Setting``."""
    setting = Setting(**where)
    evaluation = model.evaluate(cohort, calls)
    run = _run_of(Path(run_dir))
    outcome = evaluation.outcome if evaluation else model.predictor.outcome
    held_out = evaluation.figures if evaluation else None
    promised = run.get("held_out")
    lines = (
        list(evaluation.lines())
        if evaluation
        else ["No outcomes are known, so nothing was scored."]
    )
    if promised:
        span = outcome.shown_span(promised["interval"], roughly=True)
        estimate = outcome.shown(promised[outcome.measure], roughly=True)
        lines.insert(1, f"The estimate from training was {estimate} ({span}).")
    key = digest(cohort.checksum, calls.to_csv(), run.get("mlflow_run_id"))
    tracked = Run(
        key,
        f"{model.method} tested on {cohort.name}",
        {"method": model.method, "data": cohort.name, "data_checksum": cohort.checksum},
        metrics_of({"held_out": held_out}),
        tags={"genehive.kind": ExternalTest.kind},
        parent_id=run.get("mlflow_run_id"),
    )
    record = ExternalTest(
        outcome=outcome,
        data={"name": cohort.name, "samples": len(calls), "notes": list(cohort.notes)},
        method=model.method,
        panel=model.panel,
        held_out=held_out,
        training_held_out=promised,
        trained_on=evaluation.trained_on if evaluation else 0,
        notes=list(notes),
        lines=lines,
        runs=[asdict(tracked)],
        calls=calls,
        predictions=evaluation.predictions if evaluation else None,
    )

    def write(folder: Path) -> None:
        record.write_tables(folder)
        write_report(record, folder, figures=setting.figures)

    with Session(setting, Workspace.hidden(setting.out, cohort.name, key), Forecast()) as session:
        return replace(record, **session.publish(record.record, write))


def _run_of(folder: Path) -> dict[str, Any]:
    """A model's own folder may lie in a run's, or anywhere."""
    for place in (folder, folder.parent) if folder.name == "model" else (folder,):
        with suppress(InputError):
            return migrated(read_record(place.expanduser()))
    return {}
