"""One command's work: do the jobs that are missing, track, and publish."""

import os
import re
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from genehive.contracts import Training
from genehive.files import digest
from genehive.options import Option
from genehive.runs.attempts import Attempt, Failure
from genehive.runs.forecast import Forecast
from genehive.runs.jobs import Crash, Job
from genehive.runs.preparing import PlannedFit
from genehive.runs.tracking import Run, Tracker
from genehive.runs.workers import JOBS, Workers
from genehive.runs.workspace import Workspace
from genehive.validation.outer import FoldResult

_FIGURES = Option("figures", tuple, (), "Formats besides SVG", choices=("png", "pdf"))


@dataclass(frozen=True)
class Setting:
    """Where a command runs and is tracked. None of it affects results."""

    jobs: int | None = None
    scheduler: str | None = None
    out: str | os.PathLike[str] | None = None
    track: bool = True
    tracking_uri: str | None = None
    figures: str | Sequence[str] = ()
    status: Callable[[str], None] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "figures", _FIGURES.check(self.figures) if self.figures else ())
        self.workers()  # so that a slip is refused before the data are read

    def workers(self) -> Workers:
        return Workers(JOBS.check(self.jobs), self.scheduler)

    def show(self, message: str) -> None:
        if self.status:
            self.status(message)


class Session:
    """A command under way.

    A ``study``, given as its kind and name, has an MLflow run with others nested in it, and goes
    on after a fit has failed. Anything else stops at the first error.
    """

    def __init__(
        self,
        setting: Setting,
        workspace: Workspace,
        forecast: Forecast,
        study: tuple[str, str] | None = None,
    ) -> None:
        self.workers = setting.workers()
        self.workspace = workspace
        self.show = setting.show
        self._tracker = Tracker(setting.tracking_uri) if setting.track else None
        self._forecast, self._study = forecast, study
        self._children: dict[str, Run] = {}
        self._warned: set[tuple[type[Warning], str]] = set()
        self._fresh: set[str] = set()
        self._stored: set[str] = set()

    @classmethod
    def of_study(cls, kind: str, name: str, key: str, setting: Setting, forecast: Forecast) -> Self:
        """With the same ``key``, a study resumes in the same default folder."""
        return cls(
            setting, Workspace(setting.out, f"{kind}-{name}-{key[:8]}"), forecast, (kind, name)
        )

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            for part in filter(None, (self.workers, self.workspace, self._tracker)):
                stack.enter_context(part)  # type: ignore[arg-type]
            if self._study:
                kind, name = self._study
                key = digest(self.workspace.identity, kind)
                self._parent = Run(key, f"{kind} {name}", tags={"genehive.kind": kind})
                if self._tracker:
                    self._tracker.start(self._parent)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def records(self, jobs: Sequence[Job], doing: str = "") -> list[dict[str, Any]]:
        """Return the record of each job, in order."""
        found = dict(self._completed(jobs, doing))
        return [found[index] for index in range(len(jobs))]

    def as_completed(
        self, fits: Sequence[PlannedFit], doing: str = ""
    ) -> Iterator[tuple[int, Attempt]]:
        """Yield each fit's position and result: the stored ones, then the rest as they finish."""
        for index, record in self._completed([each.job for each in fits], doing):
            if "error" in record:
                yield index, Failure(record["error"])
            else:
                yield index, FoldResult.from_dict(fits[index].fold, record)

    def attempts(self, fits: Sequence[PlannedFit], doing: str = "") -> list[Attempt]:
        found = dict(self.as_completed(fits, doing))
        return [found[index] for index in range(len(fits))]

    @contextmanager
    def warning_once(self) -> Iterator[None]:
        """Do work in this process with its warnings treated as those of jobs are."""
        with warnings.catch_warnings(record=True) as caught:
            yield
        self._warn_once(_kinds(caught))

    def _warn_once(self, found: Iterable[tuple[type[Warning], str]]) -> None:
        """A library repeats itself in every fit, and resets Python's own count as it goes."""
        for category, text in found:
            if (key := (category, re.sub(r"[\d.]+", "", text))) not in self._warned:
                self._warned.add(key)
                warnings.warn(text, category, stacklevel=2)

    def log(self, run: Run) -> None:
        """Nest a finished run in the study's own."""
        child = replace(run, key=digest(self._parent.key, run.key), parent=self._parent.key)
        if self._tracker and child.key not in self._children:
            self._tracker.log(child)
        self._children[child.key] = child

    def account(self, metrics: dict[str, float]) -> dict[str, Any]:
        """Return what a study's record says of its fits and its MLflow runs."""
        runs = [replace(self._parent, metrics=metrics), *self._children.values()]
        fits = {"computed": len(self._fresh), "stored": len(self._stored - self._fresh)}
        return {"fits": fits, "runs": [asdict(run) for run in runs]}

    def publish(self, record: dict[str, Any], write: Callable[[Path], None]) -> dict[str, Any]:
        """Write the results, and only then track them. Return where they are."""
        self.show("Writing the report")
        folder = self.workspace.publish(record, write)
        places = {"folder": folder, "files": record["files"]}
        if self._tracker is None:
            return places
        self.show("Logging to MLflow")
        run_id = self._tracker.log_run(folder)
        return places | {"mlflow_run_id": run_id, "tracking": self._tracker.whereabouts(run_id)}

    def _completed(self, jobs: Sequence[Job], doing: str) -> Iterator[tuple[int, dict[str, Any]]]:
        def show(done: int) -> None:
            if doing and jobs:
                self.show(f"{doing}: {done:,} of {len(jobs):,}")

        show(0)
        for done, found in enumerate(self._found(jobs), 1):
            yield found
            show(done)

    def _found(self, jobs: Sequence[Job]) -> Iterator[tuple[int, dict[str, Any]]]:
        missing = defaultdict(list)
        for index, job in enumerate(jobs):
            record = self.workspace.load(job.key)
            if record is None or "error" in record:
                missing[job.key].append(index)
            else:
                self._stored.add(job.key)
                self._forecast.fits -= 1
                yield index, record
        work = [jobs[indices[0]] for indices in missing.values()]
        work = [replace(job, work=partial(_noting_warnings, job.work)) for job in work]
        if self._study:
            work = [replace(job, work=partial(_tolerantly, job.work)) for job in work]
        with closing(self.workers.as_completed(work)) as finished:
            for position, result in finished:
                if isinstance(result, Crash) and not self._study:
                    raise ChildProcessError(f"A fit failed. {result.message} Try --jobs 1.")
                record = {"error": result.message} if isinstance(result, Crash) else result
                self._warn_once(record.pop("warnings", ()))
                key = work[position].key
                self.workspace.save(key, record)
                self._fresh.add(key)
                if "error" not in record:
                    self._forecast.fitted(record["seconds"])
                for index in missing[key]:
                    yield index, record


def _kinds(caught: list[warnings.WarningMessage]) -> list[tuple[type[Warning], str]]:
    """The category and the first line of each distinct warning."""
    kinds = ((each.category, str(each.message).strip().partition("\n")[0]) for each in caught)
    return list(dict.fromkeys(kinds))


def _noting_warnings(
    work: Callable[[Training], dict[str, Any]], training: Training
) -> dict[str, Any]:
    with warnings.catch_warnings(record=True) as caught:
        record = work(training)
    return record | {"warnings": _kinds(caught)}


def _tolerantly(work: Callable[[Training], dict[str, Any]], training: Training) -> dict[str, Any]:
    try:
        return work(training)
    except Exception as error:
        return {"error": " ".join(f"{type(error).__name__}: {error}".split())}
