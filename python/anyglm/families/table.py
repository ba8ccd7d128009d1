"""The one table of built-in families, which saved files and the commands read."""

from pkgutil import resolve_name

from anyglm.families.canonical import Family

_CLASSES = (
    "anyglm.families.canonical:Bernoulli",
    "anyglm.families.canonical:Poisson",
    "anyglm.families.canonical:Gaussian",
    "anyglm.families.negative_binomial:NegativeBinomial",
    "anyglm.families.gamma:Gamma",
)

FAMILIES: dict[str, type[Family]] = {
    family._facts.command_name: family for family in map(resolve_name, _CLASSES)
}
"""Each family by its name on the command line."""
