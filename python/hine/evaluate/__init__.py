"""How good an embedding is: classification, link prediction, clustering, and comparisons."""

from hine.evaluate.classify import classification
from hine.evaluate.cluster import clustering
from hine.evaluate.comparison import Comparison, compare, compare_links
from hine.evaluate.dims import choose_dim
from hine.evaluate.links import link_prediction, score_split
from hine.evaluate.ranking import Ranks, rank_triples
from hine.evaluate.results import Results
from hine.evaluate.split import LinkSplit, split_links

__all__ = [
    "Comparison",
    "LinkSplit",
    "Ranks",
    "Results",
    "choose_dim",
    "classification",
    "clustering",
    "compare",
    "compare_links",
    "link_prediction",
    "rank_triples",
    "score_split",
    "split_links",
]
