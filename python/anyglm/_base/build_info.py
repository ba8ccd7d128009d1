"""What this installation is made of."""

from typing import Any

from anyglm import _core

__version__ = "0.2.0"


def build_info() -> dict[str, Any]:
    """The version, compiler and Eigen release, the `kernel` in use and the `supported_kernels`.

    The fastest supported kernel is used, unless the environment variable ANYGLM_KERNEL names
    another ("baseline", "avx2" or "avx512") when anyglm is first imported.

    >>> info = build_info()
    >>> info["kernel"] in info["supported_kernels"]
    True
    """
    return {"version": __version__, **_core.build_info()}
