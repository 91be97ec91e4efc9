"""Methods that factorise a matrix of proximities."""

from hine.models.spectral.estimators import HOPE, GraRep

__all__ = ["HOPE", "GraRep"]
