"""Classifiers, under scikit-learn's option names and defaults."""

from genehive_plugins.classifiers import svm

COMPONENTS = (*svm.COMPONENTS,)
