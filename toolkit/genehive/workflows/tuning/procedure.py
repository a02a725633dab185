"""Runs a tuning: trials in sequence, their folds side by side, and then the final test."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from genehive.errors import InputError
from genehive.files import digest
from genehive.method import Method
from genehive.results.tuning import Tuning
from genehive.runs.figures import (
    figures_of,
    first_error,
    successes,
    tracked,
)
from genehive.runs.forecast import Forecast
from genehive.runs.preparing import PlannedFit, Prepared
from genehive.runs.session import Attempt, Failure, Session, Setting
from genehive.runs.tracking import Run
from genehive.runs.tracking.runs import metrics_of
from genehive.validation.estimate import fold_scores, fold_shares
from genehive.validation.outer import FoldResult
from genehive.validation.plan import OuterFold, Plan
from genehive.validation.statistics import corrected_t_test
from genehive.workflows.tuning.objectives import Objective
from genehive.workflows.tuning.sampling import (
    Trial,
    Trials,
    lost_storage_explained,
    overtaken_quietly,
)
from genehive.workflows.tuning.space import Space


@dataclass(frozen=True)
class PlannedTuning:
    """A checked tuning.

    Parameters
    ----------
    inner
        The folds that score a trial. They hold only the samples in ``tuned_on``.
    outer, batches
        The folds of ``select`` with this seed, testing only the other samples.
    overlap
        How far the outer folds share samples, for the t-test.
    """

    prepared: Prepared
    space: Space
    objectives: list[Objective]
    plan: Plan
    inner: list[OuterFold]
    outer: list[OuterFold]
    batches: list[OuterFold]
    overlap: float
    tuned_on: tuple[str, ...]
    seed: int
    trials: int
    prune: bool
    storage: str | None

    @cached_property
    def key(self) -> str:
        """Depends on all that decides a trial, and so not on how many there are."""
        defaults = [each.job.key for each in self.prepared.pair(self.space.base).fits(self.inner)]
        space = [repr(dimension) for dimension in self.space.dimensions]
        return digest(defaults, space, [each.name for each in self.objectives], self.prune)

    def tuned(self, method: Method) -> Method:
        """Mark a method as the outcome of this tuning."""
        return replace(method, name=f"{self.space.base.name}-tuned", tuned_on=self.tuned_on)

    def run(self, setting: Setting) -> Tuning:
        name = f"{self.space.base.name} on {self.prepared.dataset.name}"
        forecast = Forecast(self.trials * len(self.inner), "--trials or --folds")
        session = Session.of_study("tune", name, self.key, setting, forecast)
        trials = Trials(self.storage, f"genehive-{self.key[:16]}", self.objectives, self.seed)
        with session, lost_storage_explained():
            worker = session.workspace.identity
            for trial in trials.remaining(self.trials, worker):
                session.show(f"Tuning: trial {trial.number + 1} of {self.trials}")
                with overtaken_quietly():
                    record = self._run_trial(session, trial)
                    trial.finish(record)
                    session.log(Run(**record["run"]))
            records = trials.records()
            for record in records:
                if record["worker"] == worker:
                    session.log(Run(**record["run"]))
            figures = self._conclude(session, trials, records)
            result = Tuning(**figures, **session.account(metrics_of(figures["tuned"])))

            def write(folder: Path) -> None:
                from genehive.report.tuning import write_report

                result.write_tables(folder)
                write_report(result, folder)

            return replace(result, **session.publish(result.record, write))

    def _run_trial(self, session: Session, trial: Trial) -> dict[str, Any]:
        method, attempts = self.space.base, list[Attempt]()
        try:
            if trial.number:
                method = self.space.draw(trial.pick)
            else:
                for dimension, value in self.space.defaults().items():
                    trial.fix(dimension, value)
            attempts += self._folds_until_pruned(session, trial, method)
        except InputError as error:
            attempts.append(Failure(str(error)))
        state, figures, values = "pruned", {}, None
        if len(successes(attempts)) == len(self.inner):
            figures = figures_of(self.prepared, successes(attempts), successes(attempts))
            state, values = "complete", [each.value(figures) for each in self.objectives]
            if None in values:
                attempts.append(Failure("An objective is undefined for this method."))
        if error_message := first_error(attempts):
            state, values = "failed", None
        key = digest(self.key, trial.number, trial.params)
        run = self._tracked(key, f"trial {trial.number}", "trial", method, figures, attempts)
        return {
            "number": trial.number,
            "worker": session.workspace.identity,
            "state": state,
            "values": values,
            "folds": len(successes(attempts)),
            "error": error_message,
            "params": trial.params,
            "metrics": run.metrics,
            "run": asdict(replace(run, tags={**run.tags, "genehive.state": state})),
        }

    def _folds_until_pruned(
        self, session: Session, trial: Trial, method: Method
    ) -> Iterator[Attempt]:
        """Decide after each fold in turn, so that how many ran at once cannot matter."""
        fits, total = self.prepared.pair(method).fits(self.inner), 0.0
        wave = session.workers.width if self.prune and trial.prunable else len(fits)
        for done, attempt in enumerate(_in_waves(session, fits, wave), 1):
            yield attempt
            if not isinstance(attempt, FoldResult):
                return
            if self.objectives[0].name == "accuracy":
                total += float(fold_shares([attempt], self.inner, self.prepared.training)[0])
            else:
                total += (attempt.search_score or 0) / len(fits)
            if self.prune and done < len(fits) and trial.lags(done, total):
                return

    def _conclude(
        self, session: Session, trials: Trials, records: list[dict[str, Any]]
    ) -> dict[str, Any]:
        undominated = trials.front()
        front = [record for record in records if record["number"] in undominated]
        if not front:
            raise InputError(f"Every trial failed; the first with {records[0]['error']}")
        signs = [-1 if each.maximize else 1 for each in self.objectives]
        front.sort(key=lambda each: [s * v for s, v in zip(signs, each["values"], strict=True)])
        methods = {each["number"]: self._method_of(each) for each in front}
        best = front[0]["number"]
        session.show("Testing on the samples that the tuning never saw")
        dataset = self.prepared.dataset
        return {
            "design": digest(self.key, len(records)),
            "outcome": self.prepared.training.outcome,
            "trust": [methods[best].classifier.name],
            "method_record": methods[best].to_dict(),
            "best": best,
            **self._final_test(session, methods[best]),
            "data": {
                "name": dataset.name,
                "checksum": dataset.checksum,
                "notes": self.prepared.notes,
                "batch_alone": self.prepared.batch_alone,
            },
            "seed": self.seed,
            "validation": self.plan.to_dict(),
            "objectives": [asdict(objective) for objective in self.objectives],
            "space": {each.name: each.describe() for each in self.space.dimensions},
            "importance": trials.importances(),
            "front_rows": [
                {"number": number, "method": method.to_dict()}
                for number, method in methods.items()
                if len(self.objectives) > 1
            ],
            "trial_rows": [
                {name: value for name, value in each.items() if name not in ("run", "worker")}
                for each in records
            ],
        }

    def _tracked(
        self, key: str, name: str, kind: str, method: Method, figures: Any, attempts: list[Attempt]
    ) -> Run:
        return tracked(
            key,
            name,
            kind=kind,
            prepared=self.prepared,
            method=method,
            seed=self.seed,
            figures=figures,
            attempts=attempts,
        )

    def _method_of(self, record: dict[str, Any]) -> Method:
        if record["number"] == 0:
            return self.tuned(self.space.base)
        return self.tuned(self.space.draw(lambda dimension: record["params"][dimension.name]))

    def _final_test(self, session: Session, tuned: Method) -> dict[str, Any]:
        """Validate the tuned method and the defaults, on folds that test only unseen samples."""
        found: dict[str, Any] = {}
        scores = []
        for role, method in (("tuned", tuned), ("defaults", self.space.base)):
            fits = self.prepared.pair(method).fits([*self.outer, *self.batches])
            attempts = session.attempts(fits)
            if error := first_error(attempts):
                found[role] = {"error": error}
            else:
                results = successes(attempts)
                folds, batches = results[: len(self.outer)], results[len(self.outer) :]
                found[role] = figures_of(self.prepared, folds, folds, batches)
                scores.append(fold_scores(folds, self.prepared.training))
            key = digest(role, [each.job.key for each in fits])
            name = f"{role}, on unseen samples"
            session.log(self._tracked(key, name, "method", method, found[role], attempts))
        paired = len(scores) == 2
        return found | {
            "gain": corrected_t_test(scores[0] - scores[1], self.overlap) if paired else None,
            "samples": {
                "tuned_on": len({row for f in self.inner for row in (*f.train, *f.test)}),
                "tested": len({row for fold in self.outer for row in fold.test}),
            },
        }


def _in_waves(session: Session, fits: Sequence[PlannedFit], wave: int) -> Iterator[Attempt]:
    for start in range(0, len(fits), wave):
        yield from session.attempts(fits[start : start + wave])
