import numpy as np
import pytest

from genehive.values import recognise_values

rng = np.random.default_rng(0)
NOISE = rng.normal(size=(30, 200))
COUNTS = rng.poisson(np.exp(3 + 2 * NOISE)).astype(float)
CYCLES = np.linspace(18, 33, 20) + NOISE[:, :20]


@pytest.mark.parametrize(
    ("X", "scale"),
    [
        (COUNTS, "counts"),
        (np.where(NOISE > 2, np.nan, COUNTS), "counts"),
        (COUNTS + 10 + np.arange(200), "counts"),
        (COUNTS * 0.731, "counts"),
        (np.rint(500 * NOISE), "linear"),
        (COUNTS.clip(20, 16_000), "linear"),
        (np.exp(NOISE - 1), "linear"),
        (NOISE, "log"),
        (8 + NOISE, "log"),
        (np.log2(1 + np.exp(3 * NOISE)), "log"),
        (np.log2(1 + COUNTS), "log"),
        (2 * np.sign(NOISE), "discrete"),
        (np.full((3, 3), np.nan), "discrete"),
    ],
)
def test_scales_are_told_apart(X, scale):
    assert recognise_values(X).scale == scale


def test_a_few_clinical_columns_do_not_change_what_the_genes_are():
    ages = rng.integers(40, 90, (30, 2))
    assert recognise_values(np.hstack([8 + NOISE, ages, 10 * ages])).kind == "log"


def test_ct_is_told_from_logged_proteins_by_being_upside_down():
    names = ["Gapdh", *(f"g{at}" for at in range(19))]
    assert recognise_values(CYCLES, genes=names).kind == "ct"
    assert recognise_values(CYCLES[:, ::-1], genes=names).kind == "log"
    assert recognise_values(CYCLES).kind == "log"
    assert recognise_values(np.where(CYCLES > 33, 40, CYCLES)).kind == "ct"
    for missed, kind in ((CYCLES > 33, "ct"), (CYCLES < 18, "log")):
        assert recognise_values(np.where(missed, np.nan, CYCLES), undetected=missed).kind == kind
