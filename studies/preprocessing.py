"""Times the preprocessors beside their peers, and checks that depth alone gives chance."""

import numpy as np
from common import arguments, cpu_seconds, load, show
from scipy.stats import rankdata
from sklearn.impute import SimpleImputer
from sklearn.model_selection import RepeatedStratifiedKFold

import genehive
from genehive.contracts import Training
from genehive.outcomes.metrics import balanced_accuracy
from genehive.pipeline.fitting import fit
from genehive.pipeline.stages import named_stage
from genehive.pipeline.transforming import transformed


def preprocess(name, X):
    stage = named_stage("preprocess", name)
    return transformed([stage.spec.load().fit(Training(X), **stage.options)], X)


def scipy_quantile(X):
    return np.interp(rankdata(X, axis=1) - 1, np.arange(X.shape[1]), np.sort(X).mean(axis=0))


PEERS = {
    "quantile": ("SciPy rankdata and interp", scipy_quantile),
    "winsorize": ("NumPy quantile, clip", lambda X: X.clip(*np.quantile(X, [0.05, 0.95], axis=0))),
    "impute": ("SimpleImputer", SimpleImputer(strategy="median").fit_transform),
    "log": ("NumPy formula", lambda X: np.log2(1 + np.maximum(X, 0))),
    "log-cpm": ("NumPy formula", lambda X: np.log2(1 + X * (1e6 / X.sum(axis=1, keepdims=True)))),
}


def timings(shape):
    rng = np.random.default_rng(0)
    intensities = rng.lognormal(5, 2, shape) - 20
    special = {
        "log-cpm": np.rint(intensities.clip(0)),
        "impute": np.where(rng.random(shape) < 0.02, np.nan, intensities),
    }
    for name, (peer_name, peer) in PEERS.items():
        X = special.get(name, intensities)
        np.testing.assert_allclose(preprocess(name, X), peer(X), atol=1e-6)
        ours = cpu_seconds(lambda: preprocess(name, X), warm_up=False)  # noqa: B023
        theirs = cpu_seconds(lambda: peer(X), warm_up=False)  # noqa: B023
        yield {
            "samples x genes": f"{shape[0]:,} x {shape[1]:,}",
            "preprocessor": name,
            "ms": 1e3 * ours,
            "peer": peer_name,
            "peer, ms": 1e3 * theirs,
            "ratio": theirs / ours,
        }


def depth_alone(seed, ratio, samples=260, genes=2000):
    """Negative binomial counts. The second class is deeper, and differs in nothing else."""
    rng = np.random.default_rng(seed)
    y = np.arange(samples) % 2
    depths = np.where(y, ratio, 1) * rng.lognormal(0, 0.2, samples)
    means = np.outer(depths, rng.lognormal(1.5, 2, genes)) * rng.gamma(10, 0.1, (samples, genes))
    return Training(rng.poisson(means).astype(float), y)


def as_tpm(cohort, seed):
    """The same libraries, of genes with unequal lengths."""
    rates = cohort.X / np.random.default_rng(seed).lognormal(0.7, 0.7, cohort.X.shape[1])
    return Training(np.round(1e6 * rates / rates.sum(axis=1, keepdims=True), 2), cohort.y)


def held_out(method, cohort, train, test):
    calls = fit(method, cohort.take_samples(train)).predict(cohort.X[test])
    return balanced_accuracy(cohort.y[test], calls)


def depth_rows(folder):
    real = load(folder, "witten_cervical_mirna_counts").training()
    folds = list(RepeatedStratifiedKFold(n_repeats=4, random_state=0).split(real.X, real.y))
    for name in ("hive", "f-test"):
        own = [stage.name for stage in genehive.compose(name).preprocess]
        methods = {
            "default": genehive.compose(name),
            "--panel-only": genehive.compose(name, panel_only=True),
            "thin=false, reach=0": genehive.compose(
                name,
                preprocess=["log-cpm", "floor", *own],
                options={"preprocess.log-cpm.thin": False, "preprocess.floor.reach": 0},
            ),
        }
        for label, method in methods.items():
            row = {"method": name, "setting": label}
            for ratio in (1.5, 3, 10):
                cohorts = (depth_alone(seed, ratio) for seed in range(20))
                parts = np.arange(60), np.arange(60, 260)
                row[f"{ratio} x"] = np.mean([held_out(method, each, *parts) for each in cohorts])
            yield row | {"Witten": np.mean([held_out(method, real, *fold) for fold in folds])}


def tpm_rows():
    parts = np.arange(60), np.arange(60, 260)
    for name in ("hive", "f-test"):
        own = [stage.name for stage in genehive.compose(name).preprocess]
        methods = {
            "default": genehive.compose(name),
            "reach=0": genehive.compose(
                name, preprocess=["floor", *own], options={"preprocess.floor.reach": 0}
            ),
        }
        for unit, convert in (("TPM", np.asarray), ("log2(1 + TPM)", lambda X: np.log2(1 + X))):
            for label, method in methods.items():
                row = {"method": name, "values": unit, "setting": label}
                for ratio in (1.5, 3, 10):
                    tpm = (as_tpm(depth_alone(seed, ratio), seed) for seed in range(20))
                    cohorts = (Training(convert(each.X), each.y) for each in tpm)
                    row[f"{ratio} x"] = np.mean(
                        [held_out(method, each, *parts) for each in cohorts]
                    )
                yield row


if __name__ == "__main__":
    folder = arguments(__doc__).parse_args().data
    show("Fit and transform", [*timings((100, 6000)), *timings((300, 20_000))])
    show("Held-out balanced accuracy: depth alone, and real counts", list(depth_rows(folder)))
    show("The same, as TPM", list(tpm_rows()))
