"""HINE: an embedding whose every dimension is a distribution over nodes.

A fit runs `tokens`, `starts`, `chain` and `vectors` in turn, steered by `guidance`. `fitted` reads
the result, through `dimensions`, `explanations`, `links` and `labelling`.
"""

from hine.models.hine.dimensions import Dimension
from hine.models.hine.estimator import HINE

__all__ = ["HINE", "Dimension"]
