"""One command's work in a study folder: run the missing units, track, and publish."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import asdict, dataclass, replace
from typing import Any, Self, TypeVar

from genehive.results.record import versions
from genehive.results.study import StudyResult
from genehive.runs.folder import FORMAT
from genehive.runs.forecast import Forecast
from genehive.runs.tracking import Run, Tracker
from genehive.runs.tracking.runs import digest
from genehive.runs.units import Outcome, Unit
from genehive.runs.workers import JOBS, Crash, Workers
from genehive.runs.workspace import Workspace

Published = TypeVar("Published", bound=StudyResult)


@dataclass(frozen=True)
class Setting:
    """Where a study runs and is tracked, as in ``genehive.select``. None of it affects results."""

    jobs: int | None = None
    scheduler: str | None = None
    out: str | os.PathLike[str] | None = None
    track: bool = True
    tracking_uri: str | None = None
    status: Callable[[str], None] | None = None


class Session:
    """A study under way. ``kind`` and ``name`` label its folder and its parent MLflow run.

    ``key`` tells this study from others: with the same one, it resumes in the same default folder.
    """

    def __init__(
        self, kind: str, name: str, key: str, setting: Setting, forecast: Forecast
    ) -> None:
        self._forecast = forecast
        self.workers = Workers(JOBS.check(setting.jobs), setting.scheduler)
        self.workspace = Workspace(setting.out, f"{kind}-{name}-{key[:8]}")
        self.show = setting.status or (lambda _: None)
        self._tracker = Tracker(setting.tracking_uri) if setting.track else None
        self._kind, self._name = kind, name
        self._children: dict[str, Run] = {}
        self._fresh: set[str] = set()
        self._stored: set[str] = set()

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            for part in filter(None, (self.workers, self.workspace, self._tracker, self._forecast)):
                stack.enter_context(part)  # type: ignore[arg-type]
            self._parent = Run(
                digest(self.workspace.identity, self._kind),
                f"{self._kind} {self._name}",
                tags={"genehive.kind": self._kind},
            )
            if self._tracker:
                self._tracker.start(self._parent)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *failure: Any) -> None:
        self._stack.__exit__(*failure)

    def as_completed(self, units: Sequence[Unit]) -> Iterator[tuple[int, Outcome]]:
        """Yield each unit's position and outcome: the stored ones, then the rest as they finish."""
        missing = defaultdict(list)
        for index, unit in enumerate(units):
            record = self.workspace.load(unit.key)
            if record is None or "error" in record:
                missing[unit.key].append(index)
            else:
                self._stored.add(unit.key)
                self._forecast.fits -= 1
                yield index, unit.outcome(record)
        keys = list(missing)
        work = [units[missing[key][0]].work for key in keys]
        with closing(self.workers.as_completed(work)) as finished:
            for position, result in finished:
                record = {"error": result.message} if isinstance(result, Crash) else result
                self.workspace.save(keys[position], record)
                self._fresh.add(keys[position])
                if "error" not in record:
                    self._forecast.fitted(record["seconds"])
                for index in missing[keys[position]]:
                    yield index, units[index].outcome(record)

    def outcomes(self, units: Sequence[Unit]) -> list[Outcome]:
        """Return the outcome of each unit, in order."""
        found = dict(self.as_completed(units))
        return [found[index] for index in range(len(units))]

    def log(self, run: Run) -> None:
        """Nest a finished run in the study's own."""
        child = replace(run, key=digest(self._parent.key, run.key), parent=self._parent.key)
        if self._tracker and child.key not in self._children:
            self._tracker.log(child)
        self._children[child.key] = child

    def publish(
        self, kind: type[Published], figures: dict[str, Any], metrics: dict[str, float]
    ) -> Published:
        """Write the results, and only then complete the MLflow run."""
        self.show("Writing the report")
        runs = [replace(self._parent, metrics=metrics), *self._children.values()]
        record = {
            "format": FORMAT,
            "kind": self._kind,
            **figures,
            "fits": {"computed": len(self._fresh), "stored": len(self._stored - self._fresh)},
            "versions": versions(),
            "mlflow_run_id": None,
            "runs": [asdict(run) for run in runs],
        }
        result = kind(record, self.workspace.path)
        self.workspace.publish(record, result.write)
        if self._tracker is None:
            return kind.open(result.folder)
        self.show("Logging to MLflow")
        run_id = self._tracker.log_run(result.folder)
        return replace(kind.open(result.folder), tracking=self._tracker.whereabouts(run_id))
