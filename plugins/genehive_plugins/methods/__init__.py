"""The papers' methods and their comparators, as named compositions."""

from genehive_plugins.methods import bee_colony, filters, rivals

COMPONENTS = (*bee_colony.METHODS, *rivals.METHODS, *filters.METHODS)
