"""A linear model on one page, with a sample worked through, for anyone to follow by hand."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from genehive.contracts import Floats
from genehive.errors import printable
from genehive.models.coefficients import INTERCEPT, RISK, straight_line, weighted_sums
from genehive.models.predictor import Predictor
from genehive.models.steps import Step, apply_steps

_MOST_GENES = 100


def formula_text(
    predictor: Predictor, names: Sequence[str], sample: Floats, clinical: Floats | None
) -> str | None:
    """``names`` are those of the panel and any covariates. ``sample`` has all that is read."""
    sums, size = weighted_sums(predictor), len(predictor.panel)
    if sums is None or size > _MOST_GENES:
        return None
    values = _rounded(apply_steps(predictor.sample_steps, sample[None])[0, predictor.panel])
    x = apply_steps(predictor.gene_steps, values[None])[0]
    steps = [line for step in predictor.gene_steps for line in _arithmetic(step, size)]
    calls, scores = predictor.classify(
        values[None], None if clinical is None else _rounded(clinical)[None]
    )
    if predictor.clinical and clinical is not None:
        x = np.append(x, predictor.clinical.transform(_rounded(clinical)))
        values = np.append(values, _rounded(clinical))
        scaling = (
            f"({_listed(predictor.clinical.centres)})) * ({_listed(predictor.clinical.scales)})"
        )
        steps.append(f"for the covariates: x = (value - {scaling}")
    if steps and steps[0].startswith("x = (x "):
        steps[0] = steps[0].replace("(x ", "(value ")
    else:
        steps = steps[1:] if steps[:1] == ["value = x"] else ["x = value", *steps]
    rows = [*map(printable, names), INTERCEPT]
    weights = {f"weight: {printable(name)}": each for name, each in sums.items()}
    table = pd.DataFrame(
        {**weights, "example: value": [*values, np.nan], "example: x": [*x, 1]}, rows
    )
    totals = ", ".join(f"{name} = {each @ [*x, 1]:.6g}" for name, each in sums.items())
    before = [step.transform.describe() for step in predictor.sample_steps]
    preparing = " It takes the whole profile to prepare them:" if any(before) else ""
    lines = [
        f"1. Measure each gene's value.{preparing}",
        *(f"   {sentence}" for sentence in filter(None, before)),
        "2. Turn the values into x. Numbers in brackets go with the genes, in the table's order.",
        *(f"   {line}" for line in steps),
        "3. For each column of weights, sum weight * x.",
        f"4. {_decision(predictor, list(sums))}",
        *_probabilities(predictor),
    ]
    answer = f"The example gives {totals}. The call is {predictor.outcome.call_names[calls[0]]}"
    answer += (
        f", with a probability of {scores[0, calls[0]]:.4f}." if predictor.calibration else "."
    )
    ending = [
        answer,
        "genehive predict also withholds the call of a sample unlike the training ones.",
    ]
    shown = table.to_string(float_format="{:.6g}".format, na_rep="")
    return "\n".join([*map(printable, lines), "", shown, "", *map(printable, ending), ""])


def _arithmetic(step: Step, n_genes: int) -> Iterator[str]:
    if written := step.transform.formula():
        yield from ["value = x", *written.split("; ")]
    elif not (line := straight_line((step,), n_genes)):
        yield step.transform.describe() or f"Apply the step {step.name}."
    elif not (np.allclose(line[0], 0) and np.allclose(line[1], 1)):
        yield f"x = (x - ({_listed(line[0])})) * ({_listed(line[1])})"


def _decision(predictor: Predictor, sums: Sequence[str]) -> str:
    names = predictor.outcome.call_names
    if len(names) == 2:
        above, below = names[::-1] if sums[0] == RISK else names
        return f"The cut-off is 0: above it the call is {above}, and below it {below}."
    if predictor.rule.gives_probabilities:
        return "Call the class with the largest sum."
    return "A sum above 0 is a win for its first class. Call the class with the most wins."


def _probabilities(predictor: Predictor) -> Iterator[str]:
    if not (calibration := predictor.calibration):
        return
    count = len(predictor.rule.classes)
    shift = -np.broadcast_to(calibration.tilt, count) / calibration.temperature
    if decision := predictor.decision:
        shift[decision.positive] += decision.threshold / calibration.temperature
    shares = np.ones(count) if calibration.shares is None else calibration.shares
    yield (
        f"5. For probabilities, take a sum for each of {', '.join(predictor.outcome.call_names)}"
        + (" (the second's is 0):" if count == 2 else ":")
    )
    shifted = f"sum + ({_listed(shift)})" if shift.any() else "sum"
    yield f"   q = exp({shifted}), scaled to a total of 1"
    kept, even = 1 - calibration.hedge, calibration.hedge / count
    hedged = f"({kept:.6g} * q + {even:.6g})" if even else "q"
    yield f"   p = {hedged} * ({_listed(shares)}), scaled to a total of 1"


def _rounded(values: Floats) -> Floats:
    return np.array([float(f"{value:.5g}") for value in values])


def _listed(numbers: Floats) -> str:
    return ", ".join(f"{number + 0:.6g}" for number in numbers)
