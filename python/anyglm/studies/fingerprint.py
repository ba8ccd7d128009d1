"""A digest of a policy or a bandit that is the same in every process.

A pickle will not do: it names a function without its code, refuses lambdas, and depends on the
order of sets and on which equal objects are one object.
"""

import copyreg
import dis
import hashlib
import sys
import sysconfig
import types
from collections.abc import Iterator
from typing import Any

import numpy as np

from anyglm._support.wrapper import Value

_ATOMS = (type(None), type(...), bool, int, float, complex, str, bytes, range)
_METHODS = (types.FunctionType, staticmethod, classmethod, property)
# What counts as a setting among module and class variables. Lists, dicts and other objects there
# are more often logs and caches, which change as a study runs.
_CONSTANTS = (*_ATOMS, *_METHODS, tuple, frozenset, type, np.ndarray, np.generic, Value)
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def fingerprint(value: object) -> str:
    """Covers an object's state and, outside installed libraries, its code."""
    return _digest(value, ()).hex()


def _digest(value: Any, parents: tuple[int, ...]) -> bytes:
    digest = hashlib.sha256(type(value).__name__.encode())
    if type(value) in _ATOMS:
        digest.update(ascii(value).encode())
    elif id(value) in parents:
        digest.update(b"cycle %d" % parents.index(id(value)))
    elif type(value) is np.ndarray and not value.dtype.hasobject:
        digest.update(f"{value.dtype}{value.shape}".encode())
        digest.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
    else:
        parts = [_digest(part, (*parents, id(value))) for part in _parts(value)]
        digest.update(b"".join(sorted(parts) if isinstance(value, set | frozenset) else parts))
    return digest.digest()


def _parts(value: Any) -> list[Any]:
    if type(value) in (list, tuple, set, frozenset):
        return list(value)
    if type(value) is dict:
        return list(value.items())
    if isinstance(value, types.ModuleType):
        return [value.__name__]
    if isinstance(value, types.CodeType):
        return [value.co_code, value.co_consts, value.co_names]
    if isinstance(value, types.FunctionType):
        return _function_parts(value)
    if isinstance(value, types.MethodType):
        return [value.__func__, value.__self__]
    if isinstance(value, staticmethod | classmethod):
        return [value.__func__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, type):
        return _class_parts(value)
    try:
        reducer = copyreg.dispatch_table.get(type(value))
        reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    except Exception:  # a lock or an open file has no state to compare
        return [type(value)]
    if isinstance(reduced, str):
        return [reduced, getattr(value, "__wrapped__", None)]
    return [list(part) if isinstance(part, Iterator) else part for part in reduced]


def _function_parts(function: types.FunctionType) -> list[Any]:
    code = function.__code__
    assigned = _names(code, "STORE_GLOBAL", "STORE_DEREF")
    enclosed = []
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        try:
            enclosed.append(None if name in assigned else cell.cell_contents)
        except ValueError:  # not yet bound
            enclosed.append(None)
    if _is_installed(function):
        return [function.__module__, function.__qualname__, enclosed]
    scope = function.__globals__
    used = sorted((_names(code, "LOAD_GLOBAL") - assigned) & scope.keys())
    constants = {name: scope[name] for name in used if isinstance(scope[name], _CONSTANTS)}
    return [code, function.__defaults__, function.__kwdefaults__, enclosed, constants]


def _class_parts(cls: type) -> list[Any]:
    if _is_installed(cls):
        return [cls.__module__, cls.__qualname__]
    members = vars(cls)
    methods = [member for member in members.values() if isinstance(member, types.FunctionType)]
    assigned = {name for method in methods for name in _names(method.__code__, "STORE_ATTR")}
    kept = {
        name: member
        for name, member in members.items()
        if isinstance(member, _METHODS)
        or (isinstance(member, _CONSTANTS) and name not in assigned and not name.startswith("__"))
    }
    return [cls.__name__, cls.__bases__, kept]


def _names(code: types.CodeType, *operations: str) -> set[str]:
    """The names on which the code, or code nested in it, does one of these operations."""
    names = {step.argval for step in dis.get_instructions(code) if step.opname in operations}
    nested = (inner for inner in code.co_consts if isinstance(inner, types.CodeType))
    return names.union(*(_names(inner, *operations) for inner in nested))


def _is_installed(definition: type | types.FunctionType) -> bool:
    name = str(definition.__module__)
    package = name.partition(".")[0]
    if package == "__main__":
        return False
    if package in ("anyglm", "numpy") or package in sys.stdlib_module_names:
        return True
    return str(getattr(sys.modules.get(name), "__file__", "")).startswith(_LIBRARIES)
