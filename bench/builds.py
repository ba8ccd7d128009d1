"""Builds any commit beside the working tree, and calls functions in a process that imports it.

Two builds can then take turns in one run, so that a drift in the machine's speed cancels:

    with Build("a190c80") as old, Build() as new:
        seconds = [each.call(measure, 1000) for each in (old, new, new, old)]

Builds are kept under build/commits. `python bench/builds.py COMMIT` prints a folder for PYTHONPATH.
"""

import inspect
import os
import pickle
import runpy
import shutil
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
CACHE = ROOT / "build" / "commits"


@cache
def site_of(version: str | None) -> Path:
    """The folder that holds the built package.

    `version` is a commit, a folder that holds a built `anyglm`, or None for the working tree.
    """
    if version is None:
        return _install(ROOT, CACHE / "working-tree", CACHE / "working-tree-objects")
    if any(Path(version).glob("anyglm/_core.*.so")):
        return Path(version).resolve()
    found = subprocess.run(
        ["git", "rev-parse", "--verify", "--quiet", f"{version}^{{commit}}"],
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    if found.returncode:
        raise SystemExit(f"{version!r} is neither a commit nor a folder with a built anyglm")
    commit = found.stdout.strip()
    site = CACHE / f"{commit[:12]}-{sys.implementation.cache_tag}"
    if not site.exists():
        with tempfile.TemporaryDirectory() as source:
            archive = subprocess.check_output(["git", "archive", commit], cwd=ROOT)
            subprocess.run(["tar", "-xC", source], input=archive, check=True)
            _install(Path(source), site, Path(source, "build"))
    return site


def _install(source: Path, site: Path, objects: Path) -> Path:
    print(f"building {site}", file=sys.stderr)
    draft = site.with_name(site.name + "-unfinished")
    shutil.rmtree(draft, ignore_errors=True)
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", draft]
    subprocess.run([*pip, "--config-settings", f"build-dir={objects}", source], check=True)
    shutil.rmtree(site, ignore_errors=True)
    return draft.rename(site)


class Build:
    """A process that has imported one build. Keywords are its environment variables."""

    def __init__(self, version: str | None = None, **environment: str) -> None:
        site = site_of(version)
        # Without -S an editable install would put its own anyglm first.
        path = os.pathsep.join([str(site), *filter(None, sys.path)])
        self._process = subprocess.Popen(
            [sys.executable, "-S", __file__, "--serve"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": path, "OPENBLAS_NUM_THREADS": "1"} | environment,
        )
        if (imported := self.call(_imported_from)) != site:
            raise RuntimeError(f"anyglm came from {imported}, not from {site}")

    def call(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a module-level function there. Its arguments and its result must be plain data."""
        pickle.dump((inspect.getfile(function), function.__name__, arguments), self._process.stdin)
        self._process.stdin.flush()
        result, error = pickle.load(self._process.stdout)
        if error:
            raise RuntimeError(error)
        return result

    def __enter__(self) -> "Build":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.communicate()


def _imported_from() -> Path:
    import anyglm

    return Path(anyglm.__file__).parents[1]


def _serve() -> None:
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    load = cache(runpy.run_path)
    while sys.stdin.buffer.peek(1):
        file, name, arguments = pickle.load(sys.stdin.buffer)
        try:
            reply = load(file)[name](*arguments), None
        except Exception:
            reply = None, traceback.format_exc()
        pickle.dump(reply, replies)
        replies.flush()


if __name__ == "__main__":
    if sys.argv[1:] == ["--serve"]:
        _serve()
    else:
        print(site_of(*sys.argv[1:] or [None]))
