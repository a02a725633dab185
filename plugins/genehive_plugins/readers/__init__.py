"""Records of the readers components."""

from genehive.components import Component

COMPONENTS: tuple[Component, ...] = ()
