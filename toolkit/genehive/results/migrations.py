"""Brings the ``result.json`` of earlier releases into today's form."""

from typing import Any

from genehive.outcomes import Classes
from genehive.results.signal import signal_of


def migrated(record: dict[str, Any]) -> dict[str, Any]:
    return _from_format_1(record) if record["format"] == 1 else record


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """The outcome was always classes, no call was withheld, and only batches could confound."""
    kind, data = record.get("kind"), record["data"]
    if kind:
        record = record | {"outcome": Classes().to_dict()}
    if kind == "compare":
        rows = [_judged(row, data[row["data"]].get("batch_alone")) for row in record["results"]]
        return record | {"results": rows}
    if kind == "tune":
        return record | {"tuned": _judged(record["tuned"], data.get("batch_alone"))}
    confounded = any(each["kind"] == "batch-confounded" for each in data["findings"])
    record, held_out = (
        _judged(record, data.get("batch_alone", 1.0) if confounded else None),
        record["held_out"],
    )
    return record | {
        "outcome": Classes(tuple(sorted(data["classes"])), data["positive_class"]).to_dict(),
        "held_out": held_out and {"withheld": 0.0, "confidence": None} | held_out,
        "held_out_calls": held_out and sum(map(sum, held_out["confusion"])),
        "signal": signal_of(record),
    }


def _judged(figures: dict[str, Any], batch_alone: float | None) -> dict[str, Any]:
    held_out = figures.get("held_out")
    if (
        not (held_out and batch_alone)
        or figures.get("batches")
        or batch_alone < held_out["interval"][0]
    ):
        return figures
    reason = "No signal was shown beyond the batches: the score may only measure batch."
    return figures | {"confounders": {"by": ["batch"], "reason": reason, "note": None}}
