"""Brings the ``result.json`` of earlier releases into today's form."""

from typing import Any

from genehive.outcomes import Classes
from genehive.results.signal import signal_of


def migrated(record: dict[str, Any]) -> dict[str, Any]:
    return _from_format_1(record) if record["format"] == 1 else record


def _from_format_1(record: dict[str, Any]) -> dict[str, Any]:
    """The outcome was always classes, and validation withheld no call."""
    if "kind" in record:
        return record | {"outcome": Classes().to_dict()}
    data, held_out = record["data"], record["held_out"]
    confounded = any(each["kind"] == "batch-confounded" for each in data["findings"])
    batch_alone = data.get("batch_alone", 1.0) if confounded else None
    return record | {
        "outcome": Classes(tuple(sorted(data["classes"])), data["positive_class"]).to_dict(),
        "held_out": held_out and {"withheld": 0.0, "confidence": None} | held_out,
        "held_out_calls": held_out and sum(map(sum, held_out["confusion"])),
        "signal": signal_of(record, batch_alone),
    }
