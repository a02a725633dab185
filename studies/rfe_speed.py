"""SVM-RFE beside scikit-learn's: one gene a round, so that both make the same fits."""

import numpy as np
from common import arguments, cpu_seconds, load, show
from sklearn.feature_selection import RFE
from sklearn.svm import SVC

from genehive import compose
from genehive.contracts import Training
from genehive.pipeline.fitting import fit

GENES, PANEL = 300, 10


def compare(cohort):
    shortlist = compose("f-test", search="none", options={"prefilter.f-test.count": GENES})
    kept = fit(shortlist, cohort)
    training = Training(kept.preprocess(cohort.X).take(kept.panel, axis=1), cohort.y)
    method = compose("svm-rfe", preprocess="", max_genes=PANEL, options={"search.step": 0})
    peer = RFE(SVC(kernel="linear"), n_features_to_select=PANEL)
    ours = cpu_seconds(lambda: fit(method, training))
    theirs = cpu_seconds(lambda: peer.fit(training.X, training.y))
    panel = fit(method, training).panel
    exact = peer.set_params(estimator__tol=1e-9).fit(training.X, training.y).support_
    return {
        "ours, ms": 1000 * ours,
        "scikit-learn, ms": 1000 * theirs,
        "ratio": theirs / ours,
        "genes shared with it at tol=1e-9": int(np.sum(exact[panel])),
    }


def main():
    folder = arguments(__doc__).parse_args().data
    names = ("alon_colon", "gems_srbct", "gems_9_tumors")
    rows = [{"data": name, **compare(load(folder, name).training())} for name in names]
    show(f"{GENES} genes down to {PANEL}", rows)


if __name__ == "__main__":
    main()
