"""Families written as a user would, at module level so that they pickle."""

import anyglm as ag
import numpy as np
from scipy.special import expit

SIZE = 3  # the negative binomial's number of failures


def softplus(z):
    return np.logaddexp(0, z)


def sigmoid_slope(z):
    return expit(z) * expit(-z)


def draw_coin(z, rng):
    return rng.random() < expit(z)


def bernoulli(self_concordance=1.0):
    return ag.CustomFamily(
        softplus, expit, sigmoid_slope, self_concordance=self_concordance, sample=draw_coin
    )


def poisson(self_concordance=1.0):
    return ag.CustomFamily(np.exp, np.exp, np.exp, self_concordance=self_concordance)


def negative_binomial(self_concordance=None):
    return ag.CustomFamily(
        lambda z: -SIZE * np.log(1 - np.exp(z)),
        lambda z: SIZE * np.exp(z) / (1 - np.exp(z)),
        lambda z: SIZE * np.exp(z) / (1 - np.exp(z)) ** 2,
        self_concordance=self_concordance,
        sample=lambda z, rng: rng.negative_binomial(SIZE, 1 - np.exp(z)),
    )


def exponential(self_concordance=None):
    return ag.CustomFamily(
        lambda z: -np.log(-z),
        lambda z: -1 / z,
        lambda z: z**-2,
        self_concordance=self_concordance,
        sample=lambda z, rng: rng.exponential(-1 / z),
    )
