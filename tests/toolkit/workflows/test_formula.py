"""Follows formula.txt as a reader would, with nothing but its text."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import genehive

CASES = {
    "logs": (lambda X: X, {}),
    "intensities": (lambda X: np.exp(X), {}),
    "ct": (lambda X: 35 - X, {"values": "ct"}),
    "cut-off": (lambda X: X, {"sensitivity": 0.98, "positive_class": "c1", "prevalence": 0.1}),
    "svm": (lambda X: X, {"method": "f-test", "specificity": 0.98, "positive_class": "c0"}),
    "logistic": (lambda X: X, {"method": "f-test", "classifier": "logistic"}),
}


def calculated(expression, **known):
    """Brackets of several numbers are a number for each gene or class."""
    arrays = re.sub(r"\((-?[\d.][\d.e+-]*(?:, [\d.e+-]+)+)\)", r"array([\1])", expression)
    written = re.sub(r"sum of (.*?\]\))", r"total(\1)", arrays).replace("|value|", "abs(value)")
    words = {"array": np.array, "asinh": np.arcsinh, "exp": np.exp, "total": np.sum}
    return eval(
        written.replace(", scaled to a total of 1", ""),
        words | {"clip": lambda s, ends: np.clip(s, *ends)} | known,
    )


def by_hand(page, weights, values):
    known = {"value": values}
    for line in re.findall(r"^   (.* = .*)$", page.partition("3. For")[0], re.M):
        name, _, expression = line.partition(" = ")
        if name == "m, s":
            known |= {"m": known["x"].mean(), "s": known["x"].std()}
        else:
            known[name] = calculated(
                re.sub(r"clip\(s, (.*?)\)", r"clip(s, (\1))", expression), **known
            )
    return known["x"] @ weights[:-1] + weights[-1]


@pytest.mark.parametrize("case", CASES)
def test_the_page_gives_the_models_calls(planted, case):
    (units, options), levels = CASES[case], np.random.default_rng(3).normal(6, 1.5, 200)

    def cohort(seed):
        data = planted(80, 200, shift=1.5, seed=seed)
        return replace(data, X=units(0.5 * data.X + levels))

    result = genehive.select(cohort(0), max_genes=5, validate=False, track=False, **options)
    page = (result.folder / "formula.txt").read_text("utf-8")
    table = {row[0]: row[1:] for row in map(str.split, page.split("\n\n")[1].splitlines()[1:])}
    *genes, _ = table
    weights = np.array([float(row[0]) for row in table.values()])
    example = np.array([float(table[gene][1]) for gene in genes])
    stated = float(re.search(r"c0 vs c1 = (\S+)\. ", page)[1])
    assert by_hand(page, weights, example) == pytest.approx(stated, abs=1e-2)

    new = cohort(1).X[genes]
    calls = result.model.predict(new, values=options.get("values")).query("call != ''")
    sums = pd.Series([by_hand(page, weights, new.loc[name].to_numpy()) for name in calls.index])
    assert len(calls) > 70
    assert np.where(sums > 0, "c0", "c1").tolist() == calls["call"].tolist()
    if "probability_c0" in calls:
        q = calculated(re.search(r" q = (.*)", page)[1], sum=np.array([sums[0], 0]))
        p = calculated(re.search(r" p = (.*)", page)[1], q=q / q.sum())
        assert p[0] / p.sum() == pytest.approx(calls["probability_c0"].iloc[0], abs=1e-3)
