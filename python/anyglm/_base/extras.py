"""Imports of optional dependencies."""

import importlib
from types import ModuleType


def require(module: str, extra: str) -> ModuleType:
    """Import `module`, or say which of anyglm's extras provides it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ImportError(
            f"this needs {module.partition('.')[0]}, from anyglm's '{extra}' extra: "
            f'run pip install ".[{extra}]" in the anyglm source folder'
        ) from error
