"""A directory of finished runs.

anyglm-study.json           what all runs share: version, seed, bandit, rounds
NAME-DIGEST/policy.json     the policy that played the runs beside it
NAME-DIGEST/REPEAT.npz      one run
NAME-DIGEST/REPEAT-N.npz    the same run after the N-th upgrade that changed the policy's rule
"""

import hashlib
import io
import json
import os
import re
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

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


class Release(NamedTuple):
    """An earlier version of anyglm, whose checkpoints resume too."""

    digest: Digest
    played_otherwise: Callable[[Any, Any], bool]  # whether a policy's rule on a bandit has changed


RELEASED: dict[str, Release] = {}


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
        digests = _digests("bandit", bandit, Digest())
        if stored is not None:
            self._check_shared(stored, shared, bandit, digests)
        # The random stream is replaced in every run, so it is no part of the policy.
        self._records = {
            name: self._record(name, reseeded_copy(policy, self.seed), bandit, stored is not None)
            for name, policy in policies.items()
        }

        make_folder(self._directory)
        _write_record(self._directory / _SHARED, shared | digests)
        for name, record in self._records.items():
            make_folder(self._folder(name))
            _write_record(self._folder(name) / _POLICY, record)

    def __str__(self) -> str:
        return repr(str(self._directory))

    def runs(self, name: str, repeats: int, measures: Collection[str]) -> dict[int, Outcome]:
        """The finished runs that have these measures, by repeat. One rule played them all.

        An earlier rule's runs are taken only if none is missing, for it can play no more.
        """
        found: dict[int, Outcome] = {}
        for rule in range(self._records[name]["rule"] + 1):
            found = {
                repeat: run
                for repeat in range(repeats)
                if (run := self._load(self._file(name, repeat, rule)))
                and all(key in (run.measures or {}) for key in measures)
            }
            if len(found) == repeats:
                break
        return found

    def _load(self, file: Path) -> Outcome | None:
        """None if the run is missing or damaged, and so must be played."""
        try:
            data = file.read_bytes()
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
        replace_file(self._file(name, repeat, self._records[name]["rule"]), [data.getvalue()])

    def _folder(self, name: str) -> Path:
        readable = re.sub(r"[^A-Za-z0-9]+", "_", name)[:40]
        digest = hashlib.sha256(ascii(name).encode()).hexdigest()[:12]
        return self._directory / f"{readable}-{digest}"

    def _file(self, name: str, repeat: int, rule: int) -> Path:
        return self._folder(name) / (f"{repeat:06}-{rule}.npz" if rule else f"{repeat:06}.npz")

    def _stored_seed(self, stored: dict[str, Any] | None) -> np.random.SeedSequence:
        if stored is None:
            return np.random.SeedSequence()
        try:
            return seed_from_record(stored["seed"])
        except (KeyError, TypeError, ValueError):
            raise ValueError(f"the checkpoint {self} is damaged: it has no valid seed") from None

    def _check_shared(
        self, stored: dict[str, Any], shared: dict[str, Any], bandit: Any, digests: dict[str, str]
    ) -> None:
        known = (
            stored | {"version": __version__} if str(stored.get("version")) in RELEASED else stored
        )
        changed = next((key for key, value in shared.items() if known.get(key) != value), None)
        if changed in ("version", "horizon"):
            changed += f" ({stored.get(changed)!r} there, {shared[changed]!r} here)"
        if changed or not _describes(stored, "bandit", bandit, digests):
            raise ValueError(
                f"the checkpoint {self} is from other settings: it differs in its "
                f"{changed or 'bandit'}. Use another directory, or delete this one"
            )

    def _record(self, name: str, player: Any, bandit: Any, is_known: bool) -> dict[str, Any]:
        """What to keep of a policy. It is refused if another one played the runs in its folder."""
        folder, digests = self._folder(name), _digests("digest", player, Digest())
        record = {"name": name, "version": __version__, "rule": 0} | digests
        if not any(folder.glob("*.npz")):
            return record
        if not is_known:
            raise ValueError(f"the checkpoint {self} is damaged: it has runs but no {_SHARED}")
        stored = _read_record(folder / _POLICY) or {}
        if not _describes(stored, "digest", player, digests):
            raise ValueError(
                f"the checkpoint {self} is from other settings: the policy {name!r} differs in its "
                f"arguments, data or code. Rename the policy, or delete {str(folder)!r}"
            )
        if (rule := stored.get("rule", 0)) not in range(len(RELEASED) + 1):
            raise ValueError(f"the checkpoint file {str(folder / _POLICY)!r} is damaged")
        release = _release_of(stored)
        has_changed = release is not None and release.played_otherwise(player, bandit)
        return record | {"rule": int(rule) + has_changed}


def _digests(key: str, value: Any, digest: Digest) -> dict[str, str]:
    return {key: digest.of(value), "helpers": digest.with_helpers(value)}


def _release_of(record: dict[str, Any]) -> Release | None:
    """Release 0.1 recorded no version with a policy."""
    return RELEASED.get(str(record.get("version", "0.1.0")))


def _describes(record: dict[str, Any], key: str, value: Any, digests: dict[str, str]) -> bool:
    """`digests` are this version's. The earliest records have no digest of helpers."""
    if release := _release_of(record):
        digests = _digests(key, value, release.digest)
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
