"""HINE: an embedding whose every dimension is a distribution over nodes.

A fit runs `tokens`, `starts`, `sampler` and `vectors` in turn, steered by `guidance`. The other
modules read the result.
"""

from hine.models.hine.dimensions import Dimension
from hine.models.hine.estimator import HINE

__all__ = ["HINE", "Dimension"]
