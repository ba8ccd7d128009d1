"""The base of the rivals that are not built on a `ConfidenceSet`."""

from typing import ClassVar

from anyglm import _core
from anyglm._base.arguments import as_float
from anyglm.families.canonical import as_family
from anyglm.policies.policy import NativePolicy, Policy
from anyglm.spaces import as_space


class Rival(Policy[NativePolicy]):
    """Turns settings into the arguments of a native rival."""

    _needs_dispersion: ClassVar[bool] = True

    def _model(self) -> tuple[_core.Family, _core.Space]:
        family = as_family(self.family)
        space = as_space(self.space)
        if self._needs_dispersion:
            family._native.require_dispersion(type(self).__name__)
        return family._native, space._native

    def _number(self, name: str) -> float:
        return as_float(name, self._settings[name])

    def _has_preset(self, other: str) -> bool:
        """Whether the preset is this one, which is the only one beside "theory"."""
        preset = self._settings["preset"]
        if preset not in ("theory", other):
            raise ValueError(f"preset must be 'theory' or {other!r}, got {preset!r}")
        return bool(preset == other)
