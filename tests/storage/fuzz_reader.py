"""Loads mutated files whose checksums are repaired, and uses whatever loads.

    PYTHONPATH=tests python -m storage.fuzz_reader FIRST_SEED COUNT

Loading may raise only StorageError, and use only ValueError or OverflowError. A crash, a hang or a
large allocation ends the process; the last line of its output then names the seed.
"""

import collections
import copy
import faulthandler
import json
import math
import os
import random
import struct
import sys
import tempfile
import traceback
import warnings
from pathlib import Path

import anyglm as ag
from storage import by_hand, specimens

SECONDS_FOR_ONE_FILE = 30
SPARE_MEMORY = 2**30
SPECIMEN_CLASSES = (
    ag.ConfidenceSet,
    ag.Policy,
    ag.DelayedFeedback,
    ag.AnytimeGLM,
    ag.Study,
    ag.Run,
    ag.Bandit,
)
NUMBERS = [0.0, -0.0, 1.0, -1.0, 2.0, 0.5, 7.0, 5e-324, 1e-300, 1e-30, 1e9, 2.0**53, 1e100, 1e308]
NUMBERS += [-1e9, -1e308, math.inf, -math.inf, math.nan]
NODES = [None, True, 0, 1, -1, 2, 1000, 2**31, 2**63, 10**400, "", "paper", "\x1b[2J", [], [[]]]
NODES += [{}, {"dict": []}, {"tuple": [1]}, {"float": "nan"}, {"array": 0}, {"function": "mean"}]
NODES += [{"object": position} for position in range(4)] + NUMBERS


def slots(node):
    """Every (container, key) in a JSON value."""
    if isinstance(node, list | dict):
        for key in list(node) if isinstance(node, dict) else range(len(node)):
            yield node, key
            yield from slots(node[key])


def mutate_index(rng, index):
    everything = list(slots(index["objects"] if rng.random() < 0.9 else index))
    if not everything:
        return
    container, key = rng.choice(everything)
    match rng.randrange(5):
        case 0:
            del container[key]
        case 1:
            source, other = rng.choice(everything)
            container[key] = copy.deepcopy(source[other])
        case 2:
            rng.choice(index["objects"])["class"] = rng.choice(list(ag.storage.kinds.KINDS))
        case _:
            container[key] = copy.deepcopy(rng.choice(NODES))


def mutate_array(rng, index, data):
    """Each array is equally likely to be hit, so that single counters are hit often."""
    position = rng.randrange(len(index["arrays"]))
    sizes = [8 * math.prod(shape) for _, shape in index["arrays"]]
    start, size = sum(sizes[:position]), sizes[position]
    kind = rng.randrange(10)
    if kind == 0 or size == 0:
        length = rng.choice([0, 1, 5, max(size // 8 - 5, 0), size // 4])
        data[start : start + size] = ((data[start : start + size] or b"?") * 40)[: 8 * length]
        index["arrays"][position][1] = [length]
    elif kind == 1:
        data[start : start + size] = struct.pack("<d", rng.choice(NUMBERS)) * (size // 8)
    elif kind < 4:
        data[start + rng.randrange(size)] ^= 1 << rng.randrange(8)
    else:
        struct.pack_into("<d", data, start + 8 * rng.randrange(size // 8), rng.choice(NUMBERS))


def mutated(rng, original):
    index, arrays = by_hand.split(original)
    data, kind = bytearray(arrays), rng.random()
    if kind < 0.55:
        for _ in range(rng.choice([1, 1, 1, 3])):
            mutate_array(rng, index, data)
    elif kind < 0.95:
        mutate_index(rng, index)
    else:
        text = bytearray(json.dumps(index).encode())
        text[rng.randrange(len(text))] = rng.choice(b'0123456789-e.,:"[]{}\xff')
        return by_hand.join(bytes(text), data)
    return by_hand.join(index, data)


def outcome(path):
    try:
        loaded = ag.load(path, **specimens.SUPPLIED)
    except ag.StorageError as error:
        assert str(error).isprintable()
        return "refused"
    result = "worked"
    for use in uses_of(loaded):
        try:
            found = use(loaded)
        except (ValueError, OverflowError):
            result = "refused in use"
        else:
            if use is specimens.answers and isinstance(loaded, ag.ConfidenceSet | ag.Policy):
                assert not any(map(math.isnan, found)), found
    return result


def uses_of(obj):
    uses = [repr, copy.deepcopy]
    if not isinstance(obj, SPECIMEN_CLASSES):
        return uses
    uses += [specimens.answers, lambda obj: specimens.go_on(obj, 80)]
    if isinstance(obj, ag.ConfidenceSet):
        uses.append(lambda cs: cs.contains(specimens.ARMS))
    if isinstance(obj, ag.AnytimeGLM | ag.Study):
        uses.append(lambda model: str(model.summary()))
    return uses


def limit_memory():
    # Sanitizers reserve more than the limit.
    if sys.platform == "linux" and "san" not in os.environ.get("LD_PRELOAD", ""):
        import resource

        used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        resource.setrlimit(resource.RLIMIT_AS, (used + SPARE_MEMORY, used + SPARE_MEMORY))


def main(first_seed, count, path):
    originals = {}
    for name, obj in specimens.specimens(count=40).items():
        ag.save(obj, path)
        originals[name] = path.read_bytes()
    limit_memory()
    warnings.simplefilter("ignore")
    tally = collections.Counter()
    for seed in range(first_seed, first_seed + count):
        rng = random.Random(seed)
        name = rng.choice(list(originals))
        path.unlink()  # overwriting would wait for the disk
        path.write_bytes(mutated(rng, originals[name]))
        print(f"seed {seed}: {name}", flush=True)
        faulthandler.dump_traceback_later(SECONDS_FOR_ONE_FILE, exit=True)
        try:
            tally[outcome(path)] += 1
        except Exception:
            tally["faults"] += 1
            print(f"seed {seed}: {name}: {traceback.format_exc(limit=-2)}", file=sys.stderr)
    faulthandler.cancel_dump_traceback_later()
    print(json.dumps(tally))
    return tally["faults"] > 0


if __name__ == "__main__":
    faulthandler.enable()
    with tempfile.TemporaryDirectory() as folder:
        sys.exit(main(int(sys.argv[1]), int(sys.argv[2]), Path(folder, "mutated.anyglm")))
