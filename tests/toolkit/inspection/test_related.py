from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from genehive import Dataset
from genehive.inspection import prepare


def cohort(sizes, genes=500, noise=0.5, seed=0):
    """Patients with this many samples each, in no order and under names that say nothing."""
    rng = np.random.default_rng(seed)
    owners = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    patterns = rng.normal(size=(len(sizes), 3)) @ rng.normal(0, 0.4, (3, genes))
    patients = rng.normal(8, 2, genes) + patterns + rng.normal(size=(len(sizes), genes))
    X = pd.DataFrame(patients[owners] + rng.normal(0, noise, (len(owners), genes)))
    X = X.add_prefix("g").add_prefix("GSM", axis=0)
    return Dataset(X, pd.Series(np.where(owners % 2, "a", "b"), X.index, object)), owners


def groups(data):
    found = prepare(data)[0].groups
    return None if found is None else pd.factorize(found)[0].tolist()


def codes(owners):
    return pd.factorize(owners)[0].tolist()


def kinds(data):
    return [finding.kind for finding in prepare(data)[1].findings]


@pytest.mark.parametrize(
    "sizes", [[2] * 20, [5] * 12, [20] * 8, [1, 2, 3, 4] * 8, [1] * 50 + [3], [3] * 4]
)
@pytest.mark.parametrize(("genes", "noise"), [(60, 0.2), (500, 0.5), (3000, 0.8)])
def test_replicates_are_found_whatever_their_number(sizes, genes, noise):
    data, owners = cohort(sizes, genes, noise)
    assert groups(data) == codes(owners)


def test_replicates_with_more_noise_than_the_patients_differ_by():
    data, owners = cohort([3] * 20, genes=1000, noise=2)
    assert groups(data) == codes(owners)


def test_replicates_of_unequal_depth():
    data, owners = cohort([3] * 15, noise=0.3)
    rng = np.random.default_rng(0)
    counts = rng.poisson((2**data.X).mul(rng.lognormal(-3, 1, 45), axis=0))
    X = pd.DataFrame(counts.astype(float), data.X.index, data.X.columns)
    assert groups(replace(data, X=X)) == codes(owners)


def test_unrelated_samples_are_rarely_grouped():
    shapes = [(samples, genes) for samples in (12, 40, 200) for genes in (4, 20, 100, 1000)]
    cohorts = [cohort([1] * n, genes, seed=seed)[0] for n, genes in shapes for seed in range(5)]
    assert sum(groups(each) is not None for each in cohorts) <= 2


def test_a_tall_table_is_compared_in_full_only_if_it_has_replicates():
    data, owners = cohort([2] * 1100, genes=100, noise=0.2)
    assert groups(data) == codes(owners)
    assert groups(cohort([1] * 60_000, genes=5)[0]) is None


def test_tcga_barcodes_name_the_patient_of_samples_that_are_not_alike():
    data, _ = cohort([1] * 24)
    names = pd.Index([f"TCGA.A{at // 6}.000{at % 3}.0{at % 6}A.11R" for at in range(24)])
    data = Dataset(data.X.set_axis(names), data.y.set_axis(names))
    assert groups(data) == codes(names.str[:12])


def test_a_column_whose_repeats_match_the_values_completes_the_sets():
    data, owners = cohort([3] * 12)
    data.X.iloc[0] = cohort([1] * 4, seed=1)[0].X.iloc[0] * 0.1 + data.X.mean()
    sheet = pd.DataFrame({"ward": np.arange(36) // 3, "x": owners}, data.X.index).astype(str)
    assert groups(replace(data, annotations=sheet)) == codes(owners)


def test_declared_pairs_are_no_conflict():
    data, owners = cohort([2] * 15, noise=0.1)
    second = pd.Series(owners).duplicated().to_numpy()
    data = replace(data, y=pd.Series(np.where(second, "after", "before"), data.X.index, object))
    assert kinds(data) == ["near-duplicates", "conflicting-labels"]
    assert not kinds(replace(data, groups=pd.Series(owners, data.X.index).astype(str)))


def test_patients_are_not_joined_by_a_value_that_they_happen_to_share():
    data, owners = cohort([3] * 20)
    sheet = pd.DataFrame({"age": owners.clip(2), "x": owners}, data.X.index).astype(str)
    assert groups(replace(data, annotations=sheet)) == codes(owners)
    assert groups(replace(data, annotations=sheet[["age"]], groups=sheet["x"])) == codes(owners)
    timed = replace(data, annotations=sheet[["age"]], outcome_columns=("age",))
    assert groups(timed) == codes(owners)


def test_cohorts_are_judged_by_their_own_platforms():
    data, _ = cohort([1] * 90)
    data.X.iloc[-1] = data.X.iloc[0]
    data.X.iloc[60:] = (data.X.iloc[60:] - data.X.mean()) / 3
    data = replace(data, cohorts=pd.Series(["u"] * 60 + ["v"] * 30, data.X.index))
    assert "outliers" not in kinds(data)
    assert groups(data) == [*range(89), 0]


def test_replicates_that_few_genes_hide_are_mostly_kept_together():
    data, owners = cohort([4] * 20, genes=50, noise=1.5)
    found = np.array(groups(data))
    mates = np.equal.outer(owners, owners) & ~np.eye(80, dtype=bool)
    assert np.equal.outer(found, found)[mates].mean() > 0.6
    assert len(set(found)) >= 10


def test_noisy_replicates_are_told_by_their_follow_up():
    data, owners = cohort([3] * 25, genes=50, noise=1.5)
    survival = pd.DataFrame(
        {"event": owners % 3 > 0, "time": 1 + owners}, data.X.index, dtype=float
    )
    found = np.array(groups(replace(data, y=None, survival=survival)))
    assert all(len(set(found[owners == each])) == 1 for each in owners)
