"""`save` and `load`. The format is described in docs/reference/storage.md."""

import os
from collections.abc import Callable, Mapping
from typing import Any

from anyglm._base.atomic import replace_file
from anyglm._base.errors import StorageError
from anyglm.families.canonical import Family
from anyglm.storage.container import pack, unpack
from anyglm.storage.decoder import decode
from anyglm.storage.encoder import encode

__all__ = ["load", "save"]


def save(obj: Any, path: str | os.PathLike[str]) -> None:
    """Write any of anyglm's objects, or lists, tuples and dicts of them, to one file.

    An object that occurs twice is one object after `load`. Numbers, text and NumPy arrays may be
    saved alongside. Other threads may go on using the objects. If the write fails or the process
    is killed, an earlier file at `path` stays whole. The objects are first restored in memory, and
    a `StorageError` is raised instead of writing a file that `load` would refuse.

    >>> import anyglm as ag, pathlib, tempfile
    >>> policy = ag.OFUMix(ag.Bernoulli(), ag.Ball(2, 6.0))
    >>> policy.update([1.0, 0.0], 1)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ag.save({"policy": policy, "day": 3}, path := pathlib.Path(folder, "state.anyglm"))
    ...     ag.load(path)["policy"].confidence_set.n
    1
    """
    name, encoded = _as_path(path), encode(obj)
    try:
        decode(*encoded)
    except StorageError as error:
        refusal = f"{name} was not written, because `load` would refuse it: {error}"
        raise StorageError(refusal) from error.__cause__
    replace_file(name, pack(encoded.contents, encoded.arrays))


def load(
    path: str | os.PathLike[str],
    *,
    family: Family | None = None,
    functions: Mapping[str, Callable[..., Any]] | None = None,
) -> Any:
    """Read what `save` wrote. No code in the file is run, for it holds none.

    Args:
        path: the file.
        family: the `CustomFamily` that the saved objects use, if they use one.
        functions: other functions that they hold, by the name of the argument that took them, as
            in ``{"squared_radius": f}``. A second function of that name is "squared_radius_2".

    Raises:
        StorageError: the file is damaged, foreign or newer, or it needs a function.

    >>> import anyglm as ag, pathlib, tempfile
    >>> def radius(n, exposure, dim, S, delta, log_lipschitz):
    ...     return 5.0
    >>> cs = ag.LikelihoodRatioSet(ag.Poisson(), ag.Ball(2, 3.0), squared_radius=radius)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ag.save(cs, path := pathlib.Path(folder, "set.anyglm"))
    ...     ag.load(path, functions={"squared_radius": radius}).squared_radius
    5.0
    """
    name, supplied = _as_path(path), _supplied(family, functions)
    try:
        return decode(*unpack(name), supplied)
    except StorageError as error:
        raise StorageError(f"{name}: {error}") from error.__cause__


def _as_path(path: Any) -> str:
    if not isinstance(path, str | bytes | os.PathLike):
        raise TypeError(f"path must be a string or a Path, got {type(path).__name__}")
    return os.fsdecode(path)


def _supplied(family: Any, functions: Any) -> dict[str, Callable[..., Any]]:
    if family is not None and not isinstance(family, Family):
        raise TypeError(f"family must be a CustomFamily, got {family!r}")
    if functions is not None and not isinstance(functions, Mapping):
        raise TypeError(f"functions must map names to functions, got {functions!r}")
    for name, function in (functions or {}).items():
        if not callable(function):
            raise TypeError(f"functions[{name!r}] must be a function, got {function!r}")
    settings = {} if family is None else family._settings
    return {name: value for name, value in settings.items() if callable(value)} | dict(
        functions or {}
    )
