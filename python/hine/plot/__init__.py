"""Pictures of embeddings, models and comparisons. They need matplotlib, the `plot` extra."""

from importlib.util import find_spec

from hine.errors import MissingExtraError

if find_spec("matplotlib") is None:
    raise MissingExtraError("pictures need matplotlib: install it, or hine's 'plot' extra")

from hine.plot.charts import comparison, convergence
from hine.plot.maps import node_map
from hine.plot.picture import Picture
from hine.plot.profiles import dimensions, overview, profile, trends

__all__ = [
    "Picture",
    "comparison",
    "convergence",
    "dimensions",
    "node_map",
    "overview",
    "profile",
    "trends",
]
