"""The independent random streams of each run. They depend on the seed and the repeat alone."""

from enum import IntEnum
from typing import Any

import numpy as np

from anyglm import _core
from anyglm._base.seed_record import plain_words


class Stream(IntEnum):
    THETA = 0
    ARMS = 1
    NOISE = 2
    POLICY = 3


def descendant(seed: np.random.SeedSequence, *key: int) -> np.random.SeedSequence:
    """Unlike `spawn`, this leaves the caller's sequence as it was."""
    return np.random.SeedSequence(
        seed.entropy, spawn_key=(*seed.spawn_key, *map(int, key)), pool_size=seed.pool_size
    )


class Streams:
    """Python code takes a stream from `sequence`, and the core takes the same one from `native`."""

    def __init__(self, seed: np.random.SeedSequence) -> None:
        self._seed = seed
        beyond_pool = max(0, _word_count(plain_words(seed.entropy)) - seed.pool_size)
        later_words = beyond_pool + _word_count(plain_words(seed.spawn_key))
        self.native = _core.SeedTree(seed.pool.tolist(), later_words)

    def sequence(self, repeat: int, stream: Stream) -> np.random.SeedSequence:
        return descendant(self._seed, repeat, stream)

    def generator(self, repeat: int, stream: Stream) -> np.random.Generator:
        return np.random.default_rng(self.sequence(repeat, stream))

    def __reduce__(self) -> tuple[Any, ...]:
        return Streams, (self._seed,)


def _word_count(words: int | str | list[Any]) -> int:
    """How many 32-bit words NumPy makes of a seed's entropy or key."""
    if isinstance(words, list):
        return sum(map(_word_count, words))
    if isinstance(words, str):
        words = int(words, 16 if words.startswith("0x") else 10)
    return max(1, (words.bit_length() + 31) // 32)
