"""The saved model, which calls new samples."""

from genehive.models.model import Model, load

__all__ = ["Model", "load"]
