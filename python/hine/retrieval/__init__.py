"""Similar nodes and likely links, found along typed paths, with their evidence."""

from hine.retrieval.answers import Answer
from hine.retrieval.evidence import Evidence
from hine.retrieval.ranker import Ranker

__all__ = ["Answer", "Evidence", "Ranker"]
