"""The stored form of a model: every type that it may hold, and the fields that are kept of each.

These names are the format. To change one, raise ``FORMAT`` and add a step to ``migrations``.
"""

from genehive.dataset import Asked, Covariate
from genehive.models import rules
from genehive.models.adaptation import Adaptation
from genehive.models.calibration import Calibration
from genehive.models.centroids import Centroids
from genehive.models.clinical import Clinical
from genehive.models.decision import Decision
from genehive.models.intake import Intake
from genehive.models.predictor import Predictor
from genehive.models.profile import Profile
from genehive.models.typicality import Typicality
from genehive.outcomes import Classes, Survival
from genehive.values import Values

FORMAT = 3

SCHEMA: dict[str, tuple[type, str]] = {
    "Values": (Values, "kind log_base"),
    "Classes": (Classes, "names positive name population"),
    "Survival": (Survival, "name"),
    "Predictor": (
        Predictor,
        "outcome sample_steps panel gene_steps adaptation rule clinical calibration decision check",
    ),
    "Clinical": (Clinical, "centres scales"),
    "Calibration": (Calibration, "temperature hedge tilt shares"),
    "Decision": (Decision, "positive threshold"),
    "Typicality": (Typicality, "centroids profile usual limits may_be_flat is_adapted"),
    "Centroids": (Centroids, "bends means spreads shares coherence breadths level_spread"),
    "Profile": (Profile, "columns means spreads typical bend"),
    "Adaptation": (
        Adaptation,
        "bends centres factors targets target_bends samples labelled shares",
    ),
    "Intake": (Intake, "values takes any_kind median gaps undetected encoding asked"),
    "Asked": (Asked, "column time_column merge"),
    "Covariate": (Covariate, "name levels"),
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
