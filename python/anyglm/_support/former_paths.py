"""Keeps the paths at which release 0.1 had these helpers importable."""

import importlib
import sys

_LOOSE = ("arguments", "wrapper", "extras", "messages", "family_checks", "rows", "adapter")
_MOVED = {f"_{name}": name for name in _LOOSE} | {
    "storage.atomic": "atomic",
    "studies.text": "text",
}

for _former, _name in _MOVED.items():
    _module = importlib.import_module(f"anyglm._support.{_name}")
    sys.modules[f"anyglm.{_former}"] = _module
    _package, _, _attribute = f"anyglm.{_former}".rpartition(".")
    setattr(importlib.import_module(_package), _attribute, _module)
