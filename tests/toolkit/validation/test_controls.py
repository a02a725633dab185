import numpy as np
from sklearn.feature_selection import f_classif

from genehive import compose
from genehive.contracts import Training
from genehive.pipeline.classifying import fit_classifier
from genehive.validation.outer import run_fold
from genehive.validation.plan import Plan


def test_the_top_ranked_control_takes_the_genes_with_the_highest_f():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1, 2], [50, 30, 20])
    training = Training(rng.normal(8, 1, (100, 2000)), y)
    training.X[:, 0] = 0.1
    method = compose(
        "f-test",
        preprocess="none",
        prefilter="none",
        search="forward",
        fitness="accuracy",
        max_evaluations=20,
        max_genes=4,
    )
    fold = Plan().split(training, 0)[0]
    seen, unseen = training.X[fold.train, 1:], training.X[fold.test, 1:]
    result = run_fold(method, training, fold)
    top = np.argsort(-f_classif(seen, y[fold.train])[0])[: len(result.panel)]
    expected = fit_classifier(method.classifier, seen[:, top], y[fold.train]).predict(
        unseen[:, top]
    )
    np.testing.assert_array_equal(result.controls["top_ranked"][0].calls, expected)
