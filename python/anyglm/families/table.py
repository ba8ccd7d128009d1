"""The one table of built-in families, which saved files and the commands read."""

from anyglm.families.canonical import Bernoulli, Family, Gaussian, Poisson
from anyglm.families.gamma import Gamma
from anyglm.families.negative_binomial import NegativeBinomial

FAMILIES: dict[str, type[Family]] = {
    family._facts.command_name: family
    for family in (Bernoulli, Poisson, Gaussian, NegativeBinomial, Gamma)
}
"""Each family by its name on the command line."""
