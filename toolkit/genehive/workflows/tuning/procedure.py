"""Runs a tuning: trials in sequence, their folds side by side, and then the final test."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from genehive.errors import InputError
from genehive.method import Method
from genehive.results.tuning import Tuning
from genehive.runs.figures import (
    figures_of,
    first_error,
    fold_scores,
    fold_weights,
    successes,
    tracked,
)
from genehive.runs.forecast import Forecast
from genehive.runs.session import Session, Setting
from genehive.runs.tracking import Run
from genehive.runs.tracking.runs import digest, metrics_of
from genehive.runs.units import Cohort, Failure, Outcome, Unit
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
class Design:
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

    cohort: Cohort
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
        defaults = [unit.key for unit in self.cohort.units(self.space.base, self.inner)]
        space = [repr(dimension) for dimension in self.space.dimensions]
        return digest(defaults, space, [each.name for each in self.objectives], self.prune)

    def tuned(self, method: Method) -> Method:
        """Mark a method as the outcome of this tuning."""
        return replace(method, name=f"{self.space.base.name}-tuned", tuned_on=self.tuned_on)

    def run(self, setting: Setting) -> Tuning:
        name = f"{self.space.base.name} on {self.cohort.dataset.name}"
        forecast = Forecast(self.trials * len(self.inner), "--trials or --folds")
        session = Session("tune", name, self.key, setting, forecast)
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
            return session.publish(Tuning, figures, metrics_of(figures["tuned"]))

    def _run_trial(self, session: Session, trial: Trial) -> dict[str, Any]:
        method, outcomes = self.space.base, list[Outcome]()
        try:
            if trial.number:
                method = self.space.draw(trial.pick)
            else:
                for dimension, value in self.space.defaults().items():
                    trial.fix(dimension, value)
            outcomes += self._folds_until_pruned(session, trial, method)
        except InputError as error:
            outcomes.append(Failure(str(error)))
        state, figures, values = "pruned", {}, None
        if len(successes(outcomes)) == len(self.inner):
            figures = figures_of(self.cohort, successes(outcomes), successes(outcomes))
            state, values = "complete", [each.value(figures) for each in self.objectives]
            if None in values:
                outcomes.append(Failure("An objective is undefined for this method."))
        if error_message := first_error(outcomes):
            state, values = "failed", None
        key = digest(self.key, trial.number, trial.params)
        about = self.cohort, method, self.seed, figures, outcomes
        run = tracked(key, f"trial {trial.number}", "trial", *about)
        return {
            "number": trial.number,
            "worker": session.workspace.identity,
            "state": state,
            "values": values,
            "folds": len(successes(outcomes)),
            "error": error_message,
            "params": trial.params,
            "metrics": run.metrics,
            "run": asdict(replace(run, tags={**run.tags, "genehive.state": state})),
        }

    def _folds_until_pruned(
        self, session: Session, trial: Trial, method: Method
    ) -> Iterator[Outcome]:
        """Decide after each fold in turn, so that how many ran at once cannot matter."""
        y, units = self.cohort.training.labels, self.cohort.units(method, self.inner)
        weights, total = fold_weights(self.inner, y), 0.0
        wave = session.workers.width if self.prune and trial.prunable else len(units)
        for done, outcome in enumerate(_in_waves(session, units, wave), 1):
            yield outcome
            if not isinstance(outcome, FoldResult):
                return
            if self.objectives[0].name == "accuracy":
                total += float(weights[done - 1] @ (outcome.calls == y[outcome.fold.test]))
            else:
                total += (outcome.search_score or 0) / len(units)
            if self.prune and done < len(units) and trial.lags(done, total):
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
        dataset = self.cohort.dataset
        return {
            "design": digest(self.key, len(records)),
            "method": methods[best].to_dict(),
            "best": best,
            **self._final_test(session, methods[best]),
            "data": {
                "name": dataset.name,
                "checksum": dataset.checksum,
                "notes": self.cohort.notes,
                "batch_alone": self.cohort.batch_alone,
            },
            "seed": self.seed,
            "validation": self.plan.to_dict(),
            "objectives": [asdict(objective) for objective in self.objectives],
            "space": {each.name: each.describe() for each in self.space.dimensions},
            "importance": trials.importances(),
            "front": [
                {"number": number, "method": method.to_dict()}
                for number, method in methods.items()
                if len(self.objectives) > 1
            ],
            "trials": [
                {name: value for name, value in each.items() if name not in ("run", "worker")}
                for each in records
            ],
        }

    def _method_of(self, record: dict[str, Any]) -> Method:
        if record["number"] == 0:
            return self.tuned(self.space.base)
        return self.tuned(self.space.draw(lambda dimension: record["params"][dimension.name]))

    def _final_test(self, session: Session, tuned: Method) -> dict[str, Any]:
        """Validate the tuned method and the defaults, on folds that test only unseen samples."""
        found: dict[str, Any] = {}
        scores = []
        for role, method in (("tuned", tuned), ("defaults", self.space.base)):
            units = self.cohort.units(method, [*self.outer, *self.batches])
            outcomes = session.outcomes(units)
            if error := first_error(outcomes):
                found[role] = {"error": error}
            else:
                results = successes(outcomes)
                folds, batches = results[: len(self.outer)], results[len(self.outer) :]
                found[role] = figures_of(self.cohort, folds, folds, batches)
                scores.append(fold_scores(folds, self.cohort.training.labels))
            key = digest(role, [unit.key for unit in units])
            about = self.cohort, method, self.seed, found[role], outcomes
            session.log(tracked(key, f"{role}, on unseen samples", "method", *about))
        paired = len(scores) == 2
        return found | {
            "gain": corrected_t_test(scores[0] - scores[1], self.overlap) if paired else None,
            "samples": {
                "tuned_on": len({row for f in self.inner for row in (*f.train, *f.test)}),
                "tested": len({row for fold in self.outer for row in fold.test}),
            },
        }


def _in_waves(session: Session, units: Sequence[Unit], wave: int) -> Iterator[Outcome]:
    for start in range(0, len(units), wave):
        yield from session.outcomes(units[start : start + wave])
