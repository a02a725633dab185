"""Runs a tuning, and judges it on samples that it never saw."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from genehive.files import digest
from genehive.method import Method, TunedFold
from genehive.results.tuning import Tuning
from genehive.runs.attempts import first_error, successes
from genehive.runs.forecast import Forecast
from genehive.runs.preparing import PlannedFit
from genehive.runs.session import Session, Setting
from genehive.runs.summaries import figures_of, tracked
from genehive.runs.tracking import Run
from genehive.runs.tracking.location import resolve_uri
from genehive.runs.tracking.runs import metrics_of
from genehive.validation.estimate import fold_scores
from genehive.validation.plan import OuterFold, Plan
from genehive.validation.statistics import corrected_t_test
from genehive.workflows.tuning.idle import idle_options
from genehive.workflows.tuning.rounds import Round
from genehive.workflows.tuning.sampling import Trials, lost_storage_explained


@dataclass(frozen=True, kw_only=True)
class PlannedTuning:
    """A checked tuning.

    Parameters
    ----------
    final
        The round that gives the method.
    outer, batches
        The folds that judge it, and those that leave out a batch.
    blind
        For each of those, the round that never sees its test samples: perhaps the final one.
    marks
        What the samples that the final round sees are known again by, by row.
    overlap
        How far the outer folds share samples, for the t-test.
    """

    final: Round
    outer: list[OuterFold]
    batches: list[OuterFold]
    blind: list[Round]
    marks: dict[int, str]
    overlap: float
    plan: Plan
    trials: int
    storage: str | None

    @property
    def nested(self) -> bool:
        return self.blind[0] is not self.final

    def tuned(self, method: Method, by_fold: tuple[TunedFold, ...] = ()) -> Method:
        """Mark a method as what this tuning arrived at."""
        base = self.final.space.base
        tuned_on = tuple(sorted({*base.tuned_on, *self.marks.values()}))
        return replace(method, name=f"{base.name}-tuned", tuned_on=tuned_on, tuned_folds=by_fold)

    def run(self, setting: Setting) -> Tuning:
        final, rounds = self.final, {each.key: each for each in (self.final, *self.blind)}
        name = f"{final.space.base.name} on {final.prepared.dataset.name}"
        fits = self.trials * sum(len(each.inner) for each in rounds.values())
        fewer = "--trials or --folds, --holdout 0.25" if self.nested else "--trials or --folds"
        forecast = Forecast(fits, fewer)
        session = Session.of_study("tune", name, digest(list(rounds)), setting, forecast)
        tracked_in = resolve_uri(setting.tracking_uri) if setting.track else None
        studies = {
            key: Trials(
                self.storage,
                f"genehive-{key[:16]}",
                final.objectives,
                final.seed,
                tracked_in=tracked_in,
            )
            for key in rounds
        }
        with session, lost_storage_explained():
            idle = idle_options(final.space, final.prepared, final.inner[0], session)
            rounds = {
                key: replace(each, space=each.space.without(idle)) for key, each in rounds.items()
            }
            self._try_settings(session, rounds, studies)
            fronts = {key: each.front(studies[key]) for key, each in rounds.items()}
            winners = [next(iter(fronts[each.key].values())) for each in self.blind]
            figures = self._describe(
                session, rounds[final.key], studies[final.key], fronts[final.key], winners
            )
            figures |= self._final_test(session, next(iter(fronts[final.key].values())), winners)
            result = Tuning(
                **figures,
                design=digest(list(rounds), len(figures["trial_rows"])),
                idle=[final.space.options[place].name for place in idle],
                **session.account(metrics_of(figures["tuned"])),
            )

            def write(folder: Path) -> None:
                from genehive.report.tuning import write_report

                result.write_tables(folder)
                write_report(result, folder, figures=setting.figures)

            return replace(result, **session.publish(result.record, write))

    def _try_settings(
        self, session: Session, rounds: dict[str, Round], studies: dict[str, Trials]
    ) -> None:
        """Run the trials of each round. Only the final round's, which comes first, are tracked."""
        count = self.trials if rounds[self.final.key].space.dimensions else 1
        for number, (key, each) in enumerate(rounds.items()):
            again = f"Tuning again without fold {number} of {len(rounds) - 1}"
            for record in each.run(session, studies[key], count, again if number else "Tuning"):
                if key == self.final.key:
                    session.log(Run(**record["run"]))

    def _describe(
        self,
        session: Session,
        final: Round,
        trials: Trials,
        front: dict[int, Method],
        winners: list[Method],
    ) -> dict[str, Any]:
        prepared, records, best = final.prepared, trials.records(), next(iter(front))
        for record in records:
            if record["worker"] == session.workspace.identity:
                session.log(Run(**record["run"]))
        by_fold = tuple(
            TunedFold(tuple(self.marks[row] for row in fold.test.tolist()), winner)
            for fold, winner in zip(self.outer, winners, strict=False)
            if self.nested
        )
        methods = {
            number: self.tuned(method, by_fold if number == best else ())
            for number, method in front.items()
        }
        return {
            "outcome": prepared.training.outcome,
            "trust": [each.classifier.name for each in (front[best], *winners)],
            "method_record": methods[best].to_dict(),
            "best": best,
            "nested": self.nested,
            "data": {
                "name": prepared.dataset.name,
                "checksum": prepared.dataset.checksum,
                "notes": prepared.notes,
            },
            "samples": {
                "tuned_on": len(self.marks),
                "tested": len(np.unique(np.concatenate([fold.test for fold in self.outer]))),
            },
            "seed": final.seed,
            "validation": self.plan.to_dict(self.outer),
            "objectives": [asdict(objective) for objective in final.objectives],
            "space": {each.name: each.describe() for each in final.space.dimensions},
            "importance": trials.importances(),
            "front_rows": [
                {"number": number, "method": method.to_dict()}
                for number, method in methods.items()
                if len(final.objectives) > 1
            ],
            "trial_rows": [
                {name: value for name, value in each.items() if name not in ("run", "worker")}
                for each in records
            ],
        }

    def _final_test(self, session: Session, best: Method, winners: list[Method]) -> dict[str, Any]:
        """Test each fold's blind winner, and the defaults, on the same samples."""
        session.show("Testing on samples that the tuning never saw")
        prepared, base = self.final.prepared, self.final.space.base
        folds, found, scores = [*self.outer, *self.batches], dict[str, Any](), []
        for role, methods in (("tuned", winners), ("defaults", [base] * len(folds))):
            fits: list[PlannedFit] = [
                prepared.pair(method).fits([fold])[0]
                for method, fold in zip(methods, folds, strict=True)
            ]
            attempts = session.attempts(fits)
            if error := first_error(attempts):
                found[role] = {"error": error}
            else:
                results = successes(attempts)
                outer, batches = results[: len(self.outer)], results[len(self.outer) :]
                found[role] = figures_of(prepared, outer, outer, batches)
                scores.append(fold_scores(outer, prepared.training))
            run = tracked(
                digest(role, [each.job.key for each in fits]),
                f"{role}, on unseen samples",
                kind="method",
                prepared=prepared,
                method=self.tuned(best) if role == "tuned" else base,
                seed=self.final.seed,
                figures=found[role],
                attempts=attempts,
            )
            session.log(run)
        paired = len(scores) == 2
        return found | {
            "gain": corrected_t_test(scores[0] - scores[1], self.overlap) if paired else None
        }
