"""What the words of a column's heading say that it describes.

They settle only what numbers cannot: a tumour's stage and a plate may both give away the class,
but the one is the disease and the other is an accident.
"""

import re

HANDLING = frozenset(
    """batch plate lane run flowcell chip slide array cartridge well kit lot reagent scan scanner
    instrument machine sequencer platform protocol library extraction hybridization hybridisation
    operator technician lab laboratory site center centre hospital institution freezer storage
    shipment tube date rin dv200 quality qc depth reads pmi bank biobank box rack gel
    sequencing""".split()
)
"""How a sample was collected and measured."""

DISEASE = frozenset(
    """diagnosis diagnostic dx disease phenotype clinical pathologic pathological pathology stage
    grade histology histological histologic morphology subtype pam50 tumor tumour cancer tissue
    cell celltype node nodes nodal metastasis gleason purity mutation genotype karyotype receptor
    er pr her2 ihc ki67 severity symptoms response responder outcome relapse recurrence progression
    survival vital death event censored followup os pfs dfs rfs dss dmfs efs mmse treatment therapy
    chemo drug dose ng pg mg ml mmol cluster louvain leiden""".split()
)
"""The disease, its course, tests of it, and clusters that were made from the genes."""

NAMING = frozenset(
    """class classes label labels classification target group type category status state condition
    case control title source description characteristics name id code score ratio time""".split()
)
"""Words that may head anything, another name for the outcome among it."""

PERSON = frozenset("age sex gender race ethnicity bmi weight height smoker smoking".split())
UNITS_OF_TIME = frozenset("days weeks months years".split())

_WORD = re.compile(r"[A-Z]?[a-z]+\d*|[A-Z]+\d*(?![a-z])|[^\W_]+")


def words(text: str) -> set[str]:
    """Split at punctuation and in camelCase. Digits stay with their word, so BMI1 is not BMI."""
    return {word.casefold() for word in _WORD.findall(text)}
