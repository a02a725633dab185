"""One search for the best options: trials in sequence, and their folds side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any

from genehive.errors import InputError
from genehive.files import digest
from genehive.method import Method
from genehive.runs.attempts import Attempt, Failure, first_error, successes
from genehive.runs.preparing import PlannedFit, Prepared
from genehive.runs.session import Session
from genehive.runs.summaries import figures_of, tracked
from genehive.validation.estimate import fold_shares
from genehive.validation.outer import FoldResult
from genehive.validation.plan import OuterFold
from genehive.workflows.tuning.objectives import Goal
from genehive.workflows.tuning.sampling import Trial, Trials, overtaken_quietly
from genehive.workflows.tuning.space import Space


@dataclass(frozen=True, kw_only=True)
class Round:
    """A tuning on the samples that the ``inner`` folds hold."""

    prepared: Prepared
    space: Space
    objectives: list[Goal]
    inner: list[OuterFold]
    seed: int
    prune: bool

    @cached_property
    def key(self) -> str:
        """Depends on all that decides a trial, and so not on how many there are."""
        defaults = [each.job.key for each in self.prepared.pair(self.space.base).fits(self.inner)]
        space = [repr(dimension) for dimension in self.space.dimensions]
        return digest(defaults, space, [each.name for each in self.objectives], self.prune)

    def run(
        self, session: Session, trials: Trials, count: int, doing: str
    ) -> Iterator[dict[str, Any]]:
        """Yield the record of each trial that this command finishes."""
        for trial in trials.remaining(count, session.workspace.identity):
            session.show(f"{doing}: trial {trial.number + 1} of {count}")
            with overtaken_quietly():
                record = self._run_trial(session, trial)
                trial.finish(record)
                yield record

    def front(self, trials: Trials) -> dict[int, Method]:
        """Return the undominated trials' methods by number, best first in the first objective."""
        records, undominated = trials.records(), trials.front()
        front = [record for record in records if record["number"] in undominated]
        if not front:
            raise InputError(f"Every trial failed; the first with {records[0]['error']}")
        signs = [-1 if each.maximize else 1 for each in self.objectives]
        front.sort(key=lambda each: [s * v for s, v in zip(signs, each["values"], strict=True)])
        return {each["number"]: self._method_of(each) for each in front}

    def _method_of(self, record: dict[str, Any]) -> Method:
        if record["number"] == 0:
            return self.space.base
        return self.space.draw(lambda dimension: record["params"][dimension.name])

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
            state = "complete"
            values = [each.value(figures) for each in self.objectives]
            if None in values:
                attempts.append(Failure("An objective is undefined for this method."))
        if error_message := first_error(attempts):
            state, values = "failed", None
        key = digest(self.key, trial.number, trial.params)
        run = tracked(
            key,
            f"trial {trial.number}",
            kind="trial",
            prepared=self.prepared,
            method=method,
            seed=self.seed,
            figures=figures,
            attempts=attempts,
        )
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


def _in_waves(session: Session, fits: Sequence[PlannedFit], wave: int) -> Iterator[Attempt]:
    for start in range(0, len(fits), wave):
        yield from session.attempts(fits[start : start + wave])
