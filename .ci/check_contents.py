"""Checks that an sdist and its wheel hold the tracked files that they should, and nothing else."""

import subprocess
import sys
import tarfile
import zipfile

sdist_path, wheel_path = sys.argv[1:]
tracked = set(subprocess.check_output(["git", "ls-files"], text=True).splitlines())

with tarfile.open(sdist_path) as sdist:
    found = {member.name.split("/", 1)[1] for member in sdist if member.isfile()}
wanted = {name for name in tracked if not name.startswith(".")} | {"PKG-INFO"}
assert found == wanted, sorted(found ^ wanted)

with zipfile.ZipFile(wheel_path) as wheel:
    names = {name for name in wheel.namelist() if not name.endswith("/")}
found = {name for name in names if ".dist-info/" not in name}
wanted = {name.removeprefix("python/") for name in tracked if name.startswith("python/")}
(module,) = (name for name in found if name.endswith(".so"))
assert found - {module} == wanted, sorted(found ^ wanted)
assert {"anyglm/py.typed", "anyglm/_core/__init__.pyi"} <= found
licences = {name.rpartition("/")[2] for name in names if ".dist-info/licenses/" in name}
assert licences == {"LICENSE", "COPYING.APACHE", "COPYING.BSD", "COPYING.MPL2"}, licences
print("the sdist and the wheel hold what they should")
