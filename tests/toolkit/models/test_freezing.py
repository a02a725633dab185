import numpy as np
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC

from genehive.models.freezing import freeze
from genehive.pipeline.classifying import class_scores, fit_classifier
from genehive.pipeline.stages import named_stage
from genehive.registry import registry

CASES = [
    *((spec.name, {}) for spec in registry().components("classifier") if not spec.rule),
    ("svm-rbf", {"gamma": "auto", "class_weight": "balanced"}),
    ("svm-rbf", {"gamma": 0.7, "C": 50}),
    ("knn", {"weights": "distance"}),
    ("knn", {"n_neighbors": 100}),
    ("lda", {"shrinkage": "auto"}),
    ("tree", {"max_depth": 2, "class_weight": "balanced"}),
    (SVC(kernel="linear"), {}),
    (DummyClassifier(), {}),
]


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(("name", "options"), CASES, ids=str)
def test_a_rule_answers_as_its_classifier_does(planted, name, options, classes):
    cohort = planted(samples=150, genes=6, classes=classes, shift=1).training()
    X, y = cohort.X[:45], cohort.y[:45]
    classifier = fit_classifier(named_stage("classifier", name, options), X, y)
    rule = freeze(classifier, X, y)
    np.testing.assert_array_equal(rule.predict(cohort.X), classifier.predict(cohort.X))
    scores = rule.scores(cohort.X)
    np.testing.assert_allclose(scores, class_scores(classifier, cohort.X, classes), atol=1e-6)
    np.testing.assert_array_equal(scores[:9], [rule.scores(row[None])[0] for row in cohort.X[:9]])
    assert rule.gives_probabilities == hasattr(classifier, "predict_proba")


class Contrary(LogisticRegression):
    def predict(self, X):
        return 1 - super().predict(X)


@pytest.mark.parametrize(
    "classifier", [SVC(kernel="poly"), KNeighborsClassifier(p=1), Contrary()], ids=repr
)
def test_no_rule_stands_in_for_a_classifier_that_answers_otherwise(planted, classifier):
    cohort = planted(genes=4).training()
    assert freeze(classifier.fit(cohort.X, cohort.y), cohort.X, cohort.y) is None
