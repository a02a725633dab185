"""Records of the multiview components."""

from genehive.components import Component

COMPONENTS: tuple[Component, ...] = ()
