"""A `SeedSequence` as the plain data that studies, checkpoints and files keep."""

from typing import Any

import numpy as np

LARGEST_POOL = 1024  # mixing takes its square, and a file may name any size
_DEFAULT_POOL = 4


def seed_record(seed: np.random.SeedSequence) -> dict[str, Any]:
    """A seed as plain data. Checkpoints compare it, so a default pool adds nothing to it."""
    record = {"entropy": plain_words(seed.entropy), "spawn_key": plain_words(seed.spawn_key)}
    return record if seed.pool_size == _DEFAULT_POOL else record | {"pool_size": seed.pool_size}


def plain_words(words: Any) -> Any:
    """An integer, or sequences of them nested to any depth, as an int or lists."""
    if isinstance(words, str):  # NumPy reads digits inside a sequence
        return str(words)
    return int(words) if isinstance(words, int | np.integer) else [plain_words(w) for w in words]


def seed_from_record(record: dict[str, Any]) -> np.random.SeedSequence:
    pool_size = record.get("pool_size", _DEFAULT_POOL)
    if pool_size > LARGEST_POOL:
        raise ValueError(f"a seed's pool_size can be at most {LARGEST_POOL}, got {pool_size}")
    key = tuple(record["spawn_key"])
    return np.random.SeedSequence(record["entropy"], spawn_key=key, pool_size=pool_size)
