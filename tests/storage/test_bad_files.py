"""Damaged, foreign, newer and hostile files get a clear error, and run nothing."""

import json
import os
import pickle
import struct
import subprocess
import sys

import anyglm as ag
import pytest
from storage.by_hand import MAGIC, index_of, join, split


@pytest.fixture
def path(tmp_path):
    return tmp_path / "state.anyglm"


@pytest.fixture
def good(path):
    policy = ag.OFUGLB(ag.Bernoulli(), ag.Ball(2, 6.0))
    policy.update([1.0, 0.0], 1)
    ag.save(policy, path)
    return path.read_bytes()


def refusal(path, data):
    path.unlink(missing_ok=True)  # overwriting would wait for the disk
    path.write_bytes(data)
    with pytest.raises(ag.StorageError) as caught:
        ag.load(path)
    assert str(caught.value).startswith(f"{path}: ")
    return str(caught.value).removeprefix(f"{path}: ")


def test_a_flipped_bit_in_any_byte_is_noticed(path, good):
    for position in range(len(good)):
        data = bytearray(good)
        data[position] ^= 1 << position % 8
        assert ("not written by" if position < 8 else "damaged") in refusal(path, data)


def test_any_other_length_is_noticed(path, good):
    assert refusal(path, b"") == "the file is empty"
    for length in range(1, len(good)):
        assert "truncated" in refusal(path, good[:length])
    assert "damaged" in refusal(path, good + b"\n")


def test_a_newer_format_or_class_asks_for_an_upgrade(path, good):
    assert refusal(path, join(*split(good), version=2)).startswith(
        "the file has format 2, which is newer than the format 1"
    )
    assert "'Weibull', which this release does not know: upgrade" in refusal(
        path, join(index_of(None, [{"class": "Weibull", "state": None}]))
    )


def test_foreign_files_are_named_and_not_run(path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(path.with_name("sprung")),)

    assert "looks like a pickle" in refusal(path, pickle.dumps(Trap()))
    for data in (b"x,y\n1,2\n", b"\x93NUMPY\x01\x00", b"PK\x03\x04" + bytes(99)):
        assert "not written by anyglm.save" in refusal(path, data)
    assert list(path.parent.iterdir()) == [path]


def test_a_saved_formula_is_not_run(path):
    ag.save(ag.AnytimeGLM("y ~ x", ag.Poisson(), bound=3), path)
    index, arrays = split(path.read_bytes())
    code = f"y ~ I(open('{path.with_name('sprung').as_posix()}', 'w'))"
    assert "refused" in refusal(
        path, join(json.dumps(index).replace("y ~ x", code).encode(), arrays)
    )
    assert list(path.parent.iterdir()) == [path]


def doubling_objects():
    def record(extra):
        return {"class": "Poisson", "state": {"dict": [["settings", {"dict": [["x", extra]]}]]}}

    return [record(None)] + [record([{"object": i}] * 2) for i in range(60)]


HOSTILE = {
    "declares": MAGIC + struct.pack("<QQQ", 1, 2**62, 2**62) + bytes(32),
    "not JSON": join(b"[" * 100_000),
    "not a JSON object": join([]),
    "no table of arrays": join({}),
    "lacks the functions": join({"arrays": []}),
    "nested too deeply": join(index_of(json.loads("[" * 200 + "]" * 200))),
    "array 0 has an invalid type": join(index_of(None, arrays=[["object", [1]]]), bytes(8)),
    "array 0 has an invalid type or shape": join(index_of(None, arrays=[["int8", [2**50, 0]]])),
    "do not add up": join(index_of(None, arrays=[["float64", [1000]]]), bytes(8)),
    "refers to nothing": join(index_of([{"array": 0}] * 2, arrays=[["int8", [1]]]), bytes(1)),
    "no known kind": join(index_of(None, [{"class": "Ball", "state": {"object": 0}}])),
    "keys and values": join(index_of({"dict": [[[], 1]]})),
    "does not know": join(index_of(None, [{"class": "os.system", "state": "true"}])),
    "it lacks 'settings'": join(index_of(None, [{"class": "Ball", "state": {"dict": []}}])),
    "more than 100,000 objects": join(index_of({"object": 60}, doubling_objects())),
}


@pytest.mark.parametrize("message", HOSTILE)
def test_hostile_contents_with_a_correct_checksum(path, message):
    assert message in refusal(path, HOSTILE[message])


def test_files_past_the_limits_are_refused(path, good, monkeypatch):
    monkeypatch.setattr("anyglm.storage.container.MAX_ARRAY_BYTES", 100)
    with pytest.raises(ag.StorageError, match="at most 100 bytes of arrays"):
        ag.save(ag.Box([0] * 10, [1] * 10), path)
    assert path.read_bytes() == good
    assert "at most 100 bytes of arrays" in refusal(path, good)


@pytest.mark.capped
def test_mutated_files_give_only_clear_errors():
    child = subprocess.run(
        [sys.executable, "-m", "storage.fuzz_reader", "0", "1000"],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        capture_output=True,
        text=True,
    )
    assert child.returncode == 0, child.stdout[-100:] + child.stderr
    tally = json.loads(child.stdout.splitlines()[-1])
    assert min(tally["refused"], tally["worked"]) > 200
