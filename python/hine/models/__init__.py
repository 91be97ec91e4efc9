"""The methods. `methods` finds each public, concrete `Estimator` in the modules listed here."""

import importlib
import inspect
from functools import cache

from hine._utils.files import PathLike, mark_as_read
from hine.embedding import Embedding
from hine.errors import ModelFileError, ParameterError
from hine.io.model_file import read_model_file
from hine.models.base import Estimator

__all__ = ["Estimator", "load", "method", "methods"]

_MODULES = ("hine", "skipgram.line", "skipgram.walks", "spectral", "knowledge")


@cache
def methods() -> dict[str, type[Estimator]]:
    """Return every method by its name in lower case, as the command line spells it."""
    modules = (importlib.import_module(f"{__name__}.{name}") for name in _MODULES)
    return {
        name.lower(): member
        for module in modules
        for name, member in vars(module).items()
        if inspect.isclass(member) and issubclass(member, Estimator)
        if not (inspect.isabstract(member) or name.startswith("_"))
    }


def method(name: str) -> type[Estimator]:
    """Return the method called `name`, in any letter case."""
    if name.lower() not in methods():
        raise ParameterError(f"there is no method {name!r}; choose from {', '.join(methods())}")
    return methods()[name.lower()]


def load(path: PathLike, *, memory_map: bool = False) -> Estimator:
    """Open a model that `save` wrote.

    Parameters
    ----------
    path : path
    memory_map : bool
        Leave the large arrays in the file, which is quicker, and lets processes share them. Nothing
        may then write into the file while the model is in use.

    Returns
    -------
    Estimator
        The fitted model, of the class that saved it.

    Raises
    ------
    ModelFileError
        If the file is damaged, or comes from a newer version of hine.
    """
    content = read_model_file(path, mapped=memory_map)
    mark_as_read(path)
    try:
        model = method(content["method"])(**content["parameters"])
        model.check_params()
        for name, key in model._saved_attributes().items():
            setattr(model, name, content["state"][key])
        if not isinstance(model.embedding_, Embedding):
            raise TypeError("it holds no vectors")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ModelFileError(f"{path} is damaged or from a newer version ({error})") from error
    return model
