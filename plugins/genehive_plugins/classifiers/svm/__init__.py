"""Records of the support vector machines."""

from genehive.components import ClassifierSpec
from genehive.options import Option

CLASS_WEIGHT = Option(
    "class_weight",
    dict,
    None,
    "Weights by class; balanced gives each class the same total",
    choices=("balanced",),
    tune=(None, "balanced"),
)
_C = Option("C", float, 1.0, "Cost of a margin error", above=0, tune=(0.01, 1e4), log=True)
_GAMMA = Option(
    "gamma",
    float,
    "scale",
    "Inverse width of the kernel",
    above=0,
    choices=("scale", "auto"),
    tune=(1e-4, 10),
    log=True,
)

COMPONENTS = (
    ClassifierSpec(
        "svm",
        "Linear support vector machine, one against one",
        f"{__name__}.linear:LinearSVM",
        (_C, CLASS_WEIGHT),
        scorer=f"{__name__}.scorer:SvmScorer",
        rule=f"{__name__}.pairs:rule",
        phrase="a linear support vector machine",
    ),
    ClassifierSpec(
        "svm-rbf",
        "Support vector machine with a Gaussian kernel, one against one",
        "sklearn.svm:SVC",
        (_C, _GAMMA, CLASS_WEIGHT),
        scorer=f"{__name__}.scorer:SvmScorer",
        phrase="a support vector machine with a Gaussian kernel",
    ),
)
