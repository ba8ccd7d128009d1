"""A directory of finished runs.

anyglm-study.json           what all runs share: version, seed, bandit, rounds
NAME-DIGEST/policy.json     the policy that played the runs beside it
NAME-DIGEST/REPEAT.npz      one run
"""

import hashlib
import io
import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from anyglm._base.atomic import make_folder, replace_file
from anyglm._base.build_info import __version__
from anyglm._base.seed_record import seed_from_record, seed_record
from anyglm.simulation.match import reseeded_copy
from anyglm.studies.fingerprint import Digest
from anyglm.studies.trial import Outcome

_SHARED = "anyglm-study.json"
_POLICY = "policy.json"

# The earlier releases, whose folders resume too, with the digest that each took. Every run records
# the version that played it.
RELEASED: dict[str, Digest] = {}


class Checkpoint:
    """Opening one checks it against the study's settings, and changes nothing if they differ.

    A run does not depend on the number of repeats or on the other policies, so these may change.
    """

    def __init__(
        self,
        directory: str | os.PathLike[str],
        policies: Mapping[str, Any],
        bandit: Any,
        rounds: NDArray[np.int64],
        seed: np.random.SeedSequence | None,
    ) -> None:
        self._directory = Path(directory)
        self._points = len(rounds)
        if self._directory.exists() and not self._directory.is_dir():
            raise NotADirectoryError(f"checkpoint must be a directory, but {self} is a file")
        stored = _read_record(self._directory / _SHARED)
        self.seed = self._stored_seed(stored) if seed is None else seed
        shared = {
            "version": __version__,
            "seed": seed_record(self.seed),
            "horizon": int(rounds[-1]),
            "points": Digest().of(rounds.tolist()),
        }
        if stored is not None:
            self._check_shared(stored, shared, bandit)
        # The random stream is replaced in every run, so it is no part of the policy.
        players = {name: reseeded_copy(policy, self.seed) for name, policy in policies.items()}
        for name, player in players.items():
            self._check_policy(name, player, is_known=stored is not None)

        make_folder(self._directory)
        _write_record(self._directory / _SHARED, shared | _digests("bandit", bandit))
        for name, player in players.items():
            make_folder(self._folder(name))
            record = {"name": name, "version": __version__} | _digests("digest", player)
            _write_record(self._folder(name) / _POLICY, record)

    def __str__(self) -> str:
        return repr(str(self._directory))

    def load(self, name: str, repeat: int) -> Outcome | None:
        """None if the run is missing or damaged, and so must be played."""
        try:
            data = self._file(name, repeat).read_bytes()
        except FileNotFoundError:
            return None
        try:
            with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
                outcome = Outcome(arrays["regret"], **json.loads(arrays["facts"].item()))
        except Exception:  # the zip, array and JSON readers each have errors of their own
            return None
        return outcome if outcome.regret.shape == (self._points,) else None

    def store(self, name: str, repeat: int, outcome: Outcome) -> None:
        facts = {key: value for key, value in outcome._asdict().items() if key != "regret"}
        data = io.BytesIO()
        np.savez(data, regret=outcome.regret, facts=np.array(json.dumps(facts).encode()))
        replace_file(self._file(name, repeat), [data.getvalue()])

    def _folder(self, name: str) -> Path:
        readable = re.sub(r"[^A-Za-z0-9]+", "_", name)[:40]
        digest = hashlib.sha256(ascii(name).encode()).hexdigest()[:12]
        return self._directory / f"{readable}-{digest}"

    def _file(self, name: str, repeat: int) -> Path:
        return self._folder(name) / f"{repeat:06}.npz"

    def _stored_seed(self, stored: dict[str, Any] | None) -> np.random.SeedSequence:
        if stored is None:
            return np.random.SeedSequence()
        try:
            return seed_from_record(stored["seed"])
        except (KeyError, TypeError, ValueError):
            raise ValueError(f"the checkpoint {self} is damaged: it has no valid seed") from None

    def _check_shared(self, stored: dict[str, Any], shared: dict[str, Any], bandit: Any) -> None:
        known = (
            stored | {"version": __version__} if str(stored.get("version")) in RELEASED else stored
        )
        changed = next((key for key, value in shared.items() if known.get(key) != value), None)
        if changed in ("version", "horizon"):
            changed += f" ({stored.get(changed)!r} there, {shared[changed]!r} here)"
        if changed or not _describes(stored, "bandit", bandit):
            raise ValueError(
                f"the checkpoint {self} is from other settings: it differs in its "
                f"{changed or 'bandit'}. Use another directory, or delete this one"
            )

    def _check_policy(self, name: str, player: Any, is_known: bool) -> None:
        folder = self._folder(name)
        if not any(folder.glob("*.npz")):
            return
        if not is_known:
            raise ValueError(f"the checkpoint {self} is damaged: it has runs but no {_SHARED}")
        if not _describes(_read_record(folder / _POLICY) or {}, "digest", player):
            raise ValueError(
                f"the checkpoint {self} is from other settings: the policy {name!r} differs in its "
                f"arguments, data or code. Rename the policy, or delete {str(folder)!r}"
            )


def _digests(key: str, value: Any, digest: Digest | None = None) -> dict[str, str]:
    digest = digest or Digest()
    return {key: digest.of(value), "helpers": digest.with_helpers(value)}


def _describes(record: dict[str, Any], key: str, value: Any) -> bool:
    """The first release recorded no version with a policy, and no digest of helpers."""
    digests = _digests(key, value, RELEASED.get(str(record.get("version", "0.1.0"))))
    return key in record and all(record.get(name, own) == own for name, own in digests.items())


def _read_record(path: Path) -> dict[str, Any] | None:
    try:
        record = json.loads(path.read_bytes())
    except FileNotFoundError:
        return None
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise ValueError(f"the checkpoint file {str(path)!r} is damaged, or is not anyglm's")
    return record


def _write_record(path: Path, record: dict[str, Any]) -> None:
    replace_file(path, [json.dumps(record, indent=2).encode()])
