"""The searches that the mABC paper compares itself with, and AMOSA, in mABC's pipeline."""

from genehive.components import MethodSpec

METHODS: tuple[MethodSpec, ...] = ()
