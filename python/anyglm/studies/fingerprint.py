"""A digest of a policy or a bandit that is the same in every process.

A pickle will not do: it names a function without its code, refuses lambdas, and depends on the
order of sets and on which equal objects are one object.
"""

import copyreg
import dis
import functools
import hashlib
import inspect
import sys
import sysconfig
import types
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from anyglm._base.copies import what_is_learned
from anyglm._base.wrapper import Value, Wrapper

_ATOMS = (type(None), type(...), bool, int, float, complex, str, bytes, range)
_METHODS = (types.FunctionType, staticmethod, classmethod, property)
# What counts as a setting among module and class variables. Lists, dicts and other objects there
# are more often logs and caches, which change as a study runs.
_CONSTANTS = (*_ATOMS, *_METHODS, tuple, frozenset, type, np.ndarray, np.generic, Value)
_DECORATORS = (functools.cached_property, functools.singledispatchmethod)
_LIBRARIES = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


class Digest:
    """Takes digests. Of our own objects it reads only what a user chose, or taught them."""

    def of(self, value: object) -> str:
        """Covers an object's state and, outside installed libraries, the code that it names."""
        return self._digest(value, (), self._parts).hex()

    def with_helpers(self, value: object) -> str:
        """Also covers code behind a decorator, a `partial`, an object or a module of the user's."""
        seen: dict[int, Any] = {}
        waiting: list[Any] = [[value]]

        def parts(each: Any) -> list[Any]:
            if not isinstance(each, type | types.FunctionType):
                return self._parts(each)
            if id(each) not in seen:  # each definition is read once, however many others use it
                seen[id(each)] = each
                waiting.append([self._parts(each), _helpers(each)])
            return [each.__name__ if isinstance(each, type) else each.__code__]

        digests = set()
        while waiting:
            digests.add(self._digest(waiting.pop(), (), parts))
        return self.of(digests)

    def kind(self, value: Any) -> str:
        return "type" if isinstance(value, type) else type(value).__name__

    def own_name(self, definition: Any) -> list[Any]:
        return [definition.__qualname__]

    def own_state(self, value: Any, state: dict[str, Any]) -> dict[str, Any]:
        """Leaves out defaults, so that a new argument or stored field changes no digest."""
        if not isinstance(value, Wrapper) or "settings" not in state:
            return _chosen(value, {str(name).lstrip("_"): part for name, part in state.items()})
        state = state | {"settings": _chosen(value, state["settings"])}
        if "learned" in state:
            state["learned"] = what_is_learned(value, state["learned"])
        return state

    def _digest(
        self, value: Any, parents: tuple[int, ...], parts_of: Callable[[Any], list[Any]]
    ) -> bytes:
        digest = hashlib.sha256(self.kind(value).encode())
        if type(value) in _ATOMS:
            digest.update(ascii(value).encode())
        elif id(value) in parents:
            digest.update(b"cycle %d" % parents.index(id(value)))
        elif type(value) is np.ndarray and not value.dtype.hasobject:
            digest.update(f"{value.dtype}{value.shape}".encode())
            digest.update(np.ascontiguousarray(value).reshape(-1).view(np.uint8).data)
        else:
            inside = (*parents, id(value))
            parts = [self._digest(part, inside, parts_of) for part in parts_of(value)]
            digest.update(b"".join(sorted(parts) if isinstance(value, set | frozenset) else parts))
        return digest.digest()

    def _parts(self, value: Any) -> list[Any]:
        parts = _parts(value)
        if isinstance(value, type | types.FunctionType):
            return self.own_name(value) + parts[2:] if _is_ours(value) else parts
        is_ours = _is_ours(type(value)) or isinstance(value, Wrapper)
        if is_ours and parts[2:] and type(state := parts[2]) is dict:
            # A simulation takes arms by position, so the names of columns change no run.
            state = {name: part for name, part in state.items() if name != "columns"}
            parts[2] = self.own_state(value, state)
        return parts


def _chosen(value: Any, settings: dict[str, Any]) -> dict[str, Any]:
    arguments = inspect.signature(type(value).__init__).parameters
    defaults = {name: argument.default for name, argument in arguments.items()}
    return {
        name: setting
        for name, setting in sorted(settings.items())
        if type(setting) not in _ATOMS or ascii(setting) != ascii(defaults.get(name))
    }


def _is_ours(definition: Any) -> bool:
    return str(definition.__module__).partition(".")[0] == "anyglm"


def _helpers(definition: type | types.FunctionType) -> dict[str, Any]:
    if _is_installed(definition):
        return {}
    if isinstance(definition, type):
        members = vars(definition).items()
        found = {name: _code_of(member) for name, member in members}
        return {name: code for name, code in found.items() if code is not None}
    code, scope = definition.__code__, definition.__globals__
    found = {
        name: scope.get(name) for name in _names(code, "LOAD_GLOBAL") - _names(code, "STORE_GLOBAL")
    }
    attributes = _names(code, "LOAD_ATTR", "LOAD_METHOD") - _names(code, "STORE_ATTR")
    helpers = {name: _code_of(value) for name, value in found.items()}
    modules = [value for value in found.values() if _is_own_module(value)]
    for module in modules:  # it grows by the submodules that are found
        for name in attributes & vars(module).keys():
            member = vars(module)[name]
            helpers[f"{module.__name__}.{name}"] = _setting(member)
            if _is_own_module(member) and member not in modules:
                modules.append(member)
    return {name: helpers[name] for name in sorted(helpers) if helpers[name] is not None}


def _setting(value: Any) -> Any:
    return value if isinstance(value, _CONSTANTS) else _code_of(value)


def _code_of(value: Any) -> Any:
    """What runs when the value is used, without its state, which may be a cache or a log."""
    if isinstance(value, type | types.FunctionType):
        return value
    if isinstance(value, staticmethod | classmethod | types.MethodType):
        return _code_of(value.__func__)
    if isinstance(value, property):
        return _code_of(value.fget)
    if isinstance(value, _DECORATORS):
        return _code_of(value.func)
    if isinstance(value, functools.partial | functools.partialmethod):
        keywords = {name: _setting(each) for name, each in value.keywords.items()}
        return [_code_of(value.func), [*map(_setting, value.args)], keywords]
    if isinstance(value, np.vectorize):
        return _code_of(value.pyfunc)
    if isinstance(value, np.ufunc | types.BuiltinFunctionType):
        return value.__name__
    own_class = None if _is_installed(type(value)) else type(value)
    if callable(value) and "__wrapped__" in getattr(value, "__dict__", ()):
        return [own_class, _code_of(value.__wrapped__)]
    return own_class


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
    return _is_library(str(definition.__module__))


def _is_own_module(value: Any) -> bool:
    return isinstance(value, types.ModuleType) and not _is_library(value.__name__)


def _is_library(name: str) -> bool:
    package = name.partition(".")[0]
    if package == "__main__":
        return False
    if package in ("anyglm", "numpy") or package in sys.stdlib_module_names:
        return True
    return str(getattr(sys.modules.get(name), "__file__", "")).startswith(_LIBRARIES)
