"""The one table of built-in families, which saved files and the commands read."""

from pkgutil import resolve_name

from anyglm.families import Family

_CLASSES = (
    "anyglm.families:Bernoulli",
    "anyglm.families:Poisson",
    "anyglm.families:Gaussian",
    "anyglm.negative_binomial:NegativeBinomial",
    "anyglm.gamma:Gamma",
)

FAMILIES: dict[str, type[Family]] = {
    family._facts.command_name: family for family in map(resolve_name, _CLASSES)
}
"""Each family by its name on the command line."""
