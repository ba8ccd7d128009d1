"""Keeps the paths at which release 0.1 had these helpers importable."""

import importlib
import sys

for _name in ("arguments", "wrapper", "extras", "messages", "family_checks", "rows", "adapter"):
    _module = importlib.import_module(f"anyglm._support.{_name}")
    sys.modules[f"anyglm._{_name}"] = _module
    setattr(sys.modules["anyglm"], f"_{_name}", _module)
