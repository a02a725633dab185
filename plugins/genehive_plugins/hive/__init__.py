"""Records of the hive components."""

from genehive.components import Component

COMPONENTS: tuple[Component, ...] = ()
