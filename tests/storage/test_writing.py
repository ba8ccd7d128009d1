"""Every file is either written whole or leaves the old one alone."""

import os
import signal
import stat
import subprocess
import sys

import anyglm as ag
import numpy as np
import pytest
from studies.players import field, study_of

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals, links and permissions")

# The process kills itself before its n-th call that writes, flushes or renames.
KILLED = """
import os, signal, sys
import numpy as np
import anyglm as ag
calls = 0
def count(frame, event, function):
    global calls
    if event == "c_call" and function.__name__ in ("write", "flush", "fsync", "replace"):
        calls += 1
        if calls == last:
            os.kill(os.getpid(), signal.SIGKILL)
for last in range(1, 100):
    ag.save("old", sys.argv[1])
    if not os.fork():
        sys.setprofile(count)
        ag.save([np.ones(100_000), np.zeros(100_000)], sys.argv[1])
        os._exit(0)
    status = os.wait()[1]
    loaded = ag.load(sys.argv[1])
    print(status, "old" if loaded == "old" else int(loaded[0].sum()))
    if status == 0:
        break
"""
DISK_FULL = """
import resource, sys
import numpy as np
import anyglm as ag
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
ag.save(np.ones(100_000), sys.argv[1])
"""


@pytest.fixture
def path(tmp_path):
    ag.save("old", tmp_path / "state.anyglm")
    return tmp_path / "state.anyglm"


def run(code, path):
    return subprocess.run([sys.executable, "-c", code, path], capture_output=True, text=True)


@posix
def test_a_kill_at_any_step_leaves_a_whole_file(path):
    *before, renamed, finished = run(KILLED, path).stdout.splitlines()
    assert before == [f"{signal.SIGKILL:d} old"] * 7
    assert (renamed, finished) == (f"{signal.SIGKILL:d} 100000", "0 100000")
    assert any(800_000 < draft.stat().st_size < 1_600_000 for draft in path.parent.glob(".*.tmp"))


@posix
def test_a_failed_write_leaves_the_old_file_and_nothing_else(path):
    assert f"File too large: '{path}'" in run(DISK_FULL, path).stderr
    assert ag.load(path) == "old"
    assert list(path.parent.iterdir()) == [path]


class Mine(ag.OFUMix):
    pass


def holds_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("obj", "error", "message"),
    [
        ({"a": [1, Mine(ag.Poisson(), ag.Ball(1, 1.0))]}, TypeError, r"\['a'\]\[1\], of type Mine"),
        (ag.DelayedFeedback(Mine(ag.Poisson(), ag.Ball(1, 1.0)), 1), TypeError, "use pickle"),
        ([print], TypeError, "builtin_function"),
        (np.array(["text"]), TypeError, "an array of <U4"),
        (np.ma.array([1.0], mask=True), TypeError, "MaskedArray"),
        (holds_itself(), ValueError, "contains itself"),
    ],
)
def test_what_cannot_be_saved_is_named(path, obj, error, message):
    with pytest.raises(error, match=message):
        ag.save(obj, path)
    assert ag.load(path) == "old"
    assert list(path.parent.iterdir()) == [path]


def test_wrong_paths_are_named(path):
    with pytest.raises(FileNotFoundError, match="nowhere.{1,2}state'"):
        ag.save(1, path.parent / "nowhere" / "state")
    with pytest.raises(IsADirectoryError):
        ag.save(1, path.parent)
    with pytest.raises(TypeError, match="path must be .* got Ball"):
        ag.save(path, ag.Ball(1, 1.0))


@posix
def test_links_and_permissions_survive(path):
    link = path.with_name("é" * 120)
    link.symlink_to(path)
    path.chmod(0o640)
    ag.save("new", link)
    assert link.is_symlink() and ag.load(path) == "new"
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@posix
def test_a_pipe_is_neither_replaced_nor_waited_for(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    with pytest.raises(OSError, match="not a regular file"):
        ag.save(1, pipe)
    with pytest.raises(ag.StorageError, match="not a regular file"):
        ag.load(pipe)


COMMAND_ON_A_FULL_DISK = """
import resource, sys
import matplotlib.figure
from anyglm.cli import main
resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))
flag = "--csv" if sys.argv[1].endswith("csv") else "--plot"
main(["simulate", "-T", "200", "--repeats", "2", "--policies", "OFUMix", flag, sys.argv[1]])
"""


@posix
@pytest.mark.parametrize("name", ["regret.csv", "regret.png"])
def test_a_table_or_picture_that_does_not_fit_leaves_the_old_one(tmp_path, name):
    (path := tmp_path / name).write_text("old")
    assert f"File too large: '{path}'" in run(COMMAND_ON_A_FULL_DISK, path).stderr
    assert path.read_text() == "old" and list(tmp_path.iterdir()) == [path]


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root gives files away")
def test_the_owner_survives(path):
    os.chown(path, 1234, 5678)
    ag.save("new", path)
    study_of(field(), horizon=5, repeats=1).to_csv(path)
    assert (path.stat().st_uid, path.stat().st_gid) == (1234, 5678)


@posix
def test_every_file_and_folder_of_a_study_is_flushed(tmp_path, monkeypatch):
    flushed = set()
    monkeypatch.setattr(os, "fsync", lambda descriptor: flushed.add(os.fstat(descriptor).st_ino))
    study = study_of(field(), horizon=5, repeats=2, checkpoint=tmp_path / "deep" / "runs")
    study.to_csv(tmp_path / "study.csv")
    assert flushed == {each.stat().st_ino for each in [tmp_path, *tmp_path.rglob("*")]}


@posix
def test_a_table_can_go_down_a_pipe():
    reading, writing = os.pipe()
    study_of(field(), horizon=5, repeats=1).to_csv(f"/dev/fd/{writing}", "run")
    os.close(writing)
    with open(reading) as pipe:
        assert len(pipe.readlines()) == 4
