"""The base of the rivals that are not built on a `ConfidenceSet`."""

from typing import ClassVar

from anyglm import _core
from anyglm._base.arguments import as_float, expect
from anyglm.families.canonical import Family
from anyglm.policies.policy import NativePolicy, Policy
from anyglm.spaces import Space


class Rival(Policy[NativePolicy]):
    """Turns settings into the arguments of a native rival."""

    _needs_dispersion: ClassVar[bool] = True

    def _model(self) -> tuple[_core.Family, _core.Space]:
        family = expect("family", self.family, Family, "a family such as Bernoulli()")  # type: ignore[type-abstract]
        space = expect("space", self.space, Space, "a space such as Ball(2, 6.0)")  # type: ignore[type-abstract]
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
