"""Writes format_1.anyglm, with every class in it, and the answers that its objects gave.

    PYTHONPATH=tests python tests/released/make_format_1.py

The two files stand for what users have on their disks. If a change makes their test fail, mend the
reader: once released they are never written again.
"""

import json
from pathlib import Path

import anyglm as ag
from storage.specimens import answers, specimens

if __name__ == "__main__":
    path, objects = Path(__file__).with_name("format_1.anyglm"), specimens()
    ag.save(objects, path)
    lines = [f"{json.dumps(name)}: {json.dumps(answers(obj))}" for name, obj in objects.items()]
    path.with_suffix(".json").write_text("{\n" + ",\n".join(lines) + "\n}\n")
