"""Sums of products in about twice a double's precision, on every platform.

NumPy's long double is only a double on a Mac and on Windows, so the references do not use it.
"""

import numpy as np


def _halves(a):
    """The first 26 bits, rounded, and the rest."""
    upper = ((np.asarray(a, float).view(np.int64) + 2**26) & -(2**27)).view(float)
    return upper, a - upper


def product(a, b):
    """a b as its rounded value and the exact rest, after Dekker (1971)."""
    rounded, (a1, a2), (b1, b2) = a * b, _halves(a), _halves(b)
    return rounded, ((a1 * b1 - rounded) + a1 * b2 + a2 * b1) + a2 * b2


def split_dot(A, v):
    """A @ v as a sum of two parts. For n terms it errs by less than 1e-31 n^2 |A| @ |v|."""
    terms, rests = product(A, v)
    ones = np.ones(terms.shape[-1])
    # Rounded to the last digit of a number this large, the terms add up with no error.
    large = np.ldexp(4.0, np.frexp(np.abs(terms) @ ones)[1])[..., None]
    coarse = (large + terms) - large
    return coarse @ ones, ((terms - coarse) + rests) @ ones


def dot(A, v, less=0.0):
    """A @ v - less, right to its last digit or two unless more than 12 digits cancel."""
    coarse, fine = split_dot(A, v)
    return (coarse - less) + fine
