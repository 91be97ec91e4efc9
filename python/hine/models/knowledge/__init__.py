"""Models of knowledge graphs, in which each relation has a vector too."""

from hine.models.knowledge.translation import PTransE, TransE, TransH, TransR

__all__ = ["PTransE", "TransE", "TransH", "TransR"]
