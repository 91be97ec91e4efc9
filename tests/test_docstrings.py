"""The public names have docstrings as scikit-learn writes them, and every example runs."""

import doctest
import importlib
import inspect
import pkgutil
from pathlib import Path

import pytest

import hine

MODULES = [
    each.name
    for each in pkgutil.walk_packages(hine.__path__, "hine.")
    if "__main__" not in each.name
]
EXAMPLES = [
    test
    for name in MODULES
    if not name.startswith("hine._core")
    for test in doctest.DocTestFinder().find(importlib.import_module(name))
    if test.examples
]


def public_functions():
    packages = (
        hine,
        hine.io,
        hine.evaluate,
        hine.plot,
        hine.report,
        hine.datasets,
        hine.cluster,
        hine.testing,
    )
    members = [getattr(package, name) for package in packages for name in package.__all__]
    for owner in [each for each in members if inspect.isclass(each)]:
        members += [getattr(owner, name) for name in dir(owner) if not name.startswith("_")]
    functions = (each for each in members if inspect.isfunction(each) or inspect.ismethod(each))
    return {each.__qualname__: each for each in functions if each.__module__.startswith("hine")}


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.name)
def test_examples_run(example, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example.globs |= {"hine": hine, "Path": Path}
    assert doctest.DocTestRunner().run(example).failed == 0


def test_public_functions_describe_their_parameters_and_results():
    faults = []
    for name, function in public_functions().items():
        text, signature = inspect.getdoc(function) or "", inspect.signature(function)
        parameters = [each for each in signature.parameters if each != "self"]
        listed = text.partition("Parameters\n---")[2]
        faults += [f"{name}: {each}" for each in parameters if each not in listed]
        if not text or (
            parameters and signature.return_annotation is not None and "Returns\n---" not in text
        ):
            faults.append(f"{name}: Returns")
    assert faults == []
