"""Public classes are named by their public paths, so that pickles outlive a move of the code."""

import sys


def publish(package: str) -> None:
    """Each class in the package's `__all__` takes the package as its `__module__`."""
    names = vars(sys.modules[package])
    for name in names["__all__"]:
        if isinstance(names[name], type):
            names[name].__module__ = package
