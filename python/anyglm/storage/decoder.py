"""From a file's JSON values and arrays back to objects. The file is not trusted."""

import re
from collections.abc import Callable, Mapping
from typing import Any

from numpy.typing import NDArray

from anyglm._base.errors import StorageError
from anyglm._base.messages import quote, quote_all
from anyglm._base.text import printable
from anyglm.storage.container import damaged
from anyglm.storage.encoder import MAX_DEPTH
from anyglm.storage.kinds import KINDS

_OPTIONAL_FUNCTION = re.compile(r"sample(_\d+)?")  # only simulations call it
# Objects that each hold the one before twice would make a repr take for ever. So one object may
# hold, repeats counted, this many and a few more for each that comes before it in the file.
_MOST_NESTED_OBJECTS = 100_000
_NESTED_FOR_EACH_OBJECT = 16


def decode(
    index: dict[str, Any], arrays: list[NDArray[Any]], functions: Mapping[str, Callable[..., Any]]
) -> Any:
    match index:
        case {"functions": list(names), "objects": list(records), "root": root} if all(
            isinstance(name, str) for name in names
        ):
            decoder = _Decoder(arrays, _chosen(names, functions))
            for record in records:
                decoder.add_object(record)
            return decoder.value(root, 0)
    raise damaged("its index lacks the functions, the objects or the root")


def _chosen(names: list[str], functions: Mapping[str, Callable[..., Any]]) -> dict[str, Any]:
    missing = [n for n in names if n not in functions and not _OPTIONAL_FUNCTION.fullmatch(n)]
    if missing:
        shortcut = ", or family=your CustomFamily" if "log_partition" in missing else ""
        raise StorageError(
            f"a file holds no code, so supply {quote_all(missing)} again: "
            f"load(path, functions={{{quote(missing[0])}: ...}}){shortcut}"
        )
    return {name: functions.get(name) for name in names}


class _Decoder:
    def __init__(self, arrays: list[NDArray[Any]], functions: dict[str, Any]) -> None:
        self._unused_arrays = dict(enumerate(arrays))
        self._functions = functions
        self._objects: dict[int, tuple[Any, int]] = {}  # each with the count of objects inside it
        self._nested = 0

    def add_object(self, record: Any) -> None:
        match record:
            case {"class": str(name), "state": node}:
                self._nested = 1
                state = self.value(node, 0)
            case _:
                raise damaged(f"object {len(self._objects)} lacks a class or a state")
        if name not in KINDS:
            raise StorageError(
                f"the file holds a {quote(name)}, which this release does not know: upgrade anyglm"
            )
        if self._nested > _MOST_NESTED_OBJECTS + _NESTED_FOR_EACH_OBJECT * len(self._objects):
            raise damaged(f"its {name} holds more than {_MOST_NESTED_OBJECTS:,} objects")
        self._objects[len(self._objects)] = _build(name, state), self._nested

    def value(self, node: Any, depth: int) -> Any:
        if depth > MAX_DEPTH:
            raise damaged("its values are nested too deeply")
        match node:
            case None | int() | float() | str():
                return node
            case list():
                return [self.value(item, depth + 1) for item in node]
            case {"tuple": list(items)}:
                return tuple(self.value(items, depth))
            case {"dict": list(pairs)}:
                return self._dict([self.value(pair, depth) for pair in pairs])
            case {"float": "inf" | "-inf" | "nan" as text}:
                return float(text)
            case {"array": int(position)} if position in self._unused_arrays:
                return self._unused_arrays.pop(position)
            case {"object": int(position)} if position in self._objects:
                value, nested = self._objects[position]
                self._nested += nested
                return value
            case {"function": str(name)} if name in self._functions:
                return self._functions[name]
        raise damaged("a value is of no known kind, or refers to nothing")

    @staticmethod
    def _dict(pairs: list[Any]) -> dict[Any, Any]:
        try:
            return dict(pairs)
        except (TypeError, ValueError):
            raise damaged("a dict does not consist of keys and values") from None


def _build(name: str, state: Any) -> Any:
    """Each class checks its own state, and may fail in any way on one that it never wrote."""
    try:
        return KINDS[name].build(state)
    except (StorageError, MemoryError, ImportError, Warning):
        raise
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise StorageError(f"its {name} cannot be restored: {printable(cause[:300])}") from error
