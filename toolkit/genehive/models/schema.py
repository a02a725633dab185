"""The stored form of a model: every type that it may hold, and the fields that are kept of each.

These names are the format. To change one, raise ``FORMAT`` and add a step to ``migrations``.
"""

from genehive.models import rules
from genehive.models.calibration import Calibration
from genehive.models.clinical import Clinical
from genehive.models.decision import Decision
from genehive.models.panel_checks import PanelLevel, PanelRange
from genehive.models.predictor import Predictor
from genehive.models.screening import Reference, Scale
from genehive.models.screens import Screens
from genehive.outcomes import Classes, Survival
from genehive.values import Values

FORMAT = 3

SCHEMA: dict[str, tuple[type, str]] = {
    "Values": (Values, "kind log_base"),
    "Classes": (Classes, "names positive name"),
    "Survival": (Survival, "name"),
    "Predictor": (
        Predictor,
        "outcome sample_steps panel gene_steps rule clinical calibration decision check",
    ),
    "Clinical": (Clinical, "centres scales"),
    "Calibration": (Calibration, "temperature hedge tilt shares"),
    "Decision": (Decision, "positive threshold"),
    "Screens": (Screens, "columns input_scale reference panel_range panel_level"),
    "Scale": (Scale, "profile bounds"),
    "Reference": (Reference, "scale centroids weights"),
    "PanelRange": (PanelRange, "lower upper faintest"),
    "PanelLevel": (PanelLevel, "bends centroids weights usual"),
    "Linear": (rules.Linear, "classes weights offsets"),
    "Gaussian": (rules.Gaussian, "classes means variances priors"),
    "Pairwise": (rules.Pairwise, "classes weights offsets"),
    "RadialPairwise": (rules.RadialPairwise, "classes weights offsets vectors gamma"),
    "Neighbours": (rules.Neighbours, "classes points labels count by_distance"),
    "Tree": (rules.Tree, "classes left right genes thresholds shares"),
    "Projected": (rules.Projected, "classes weights offsets rule"),
    "Vote": (rules.Vote, "classes members"),
    "PairVotes": (rules.PairVotes, "classes higher lower weights offsets"),
    "Risk": (rules.Risk, "classes weights offset"),
    "Outside": (rules.Outside, "classes estimator"),
}
