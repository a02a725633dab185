"""The records of an inspection."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Finding:
    """One thing to know about the data: its kind, a sentence, and the names involved."""

    kind: str
    message: str
    samples: tuple[str, ...] = ()
    genes: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inspection:
    """The size of a cohort, its scale and the findings.

    ``missing`` counts empty values.
    """

    samples: int
    genes: int
    classes: dict[str, int]
    missing: int
    scale: str
    findings: tuple[Finding, ...]
    values: str

    def to_dict(self) -> dict[str, Any]:
        """Return the record as plain data, for JSON."""
        findings = [
            {**vars(each), "samples": list(each.samples), "genes": list(each.genes)}
            for each in self.findings
        ]
        return {**vars(self), "classes": dict(self.classes), "findings": findings}
