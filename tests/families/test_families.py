import pickle

import anyglm as ag
import numpy as np
import pytest
from reference import families, precise
from reference.problems import each, each_family


@each_family
def test_derivatives_keep_their_digits_in_the_tails(family):
    z = np.array([-700, -40, -1, -1e-9, 0, 1e-9, 0.5, 20, 40, 700])
    expected = np.array([precise.derivatives(family, value) for value in z], dtype=float)
    for order, method in enumerate((family.log_partition, family.mean, family.slope)):
        np.testing.assert_allclose(method(z), expected[:, order], rtol=1e-14)


@each_family
def test_the_numpy_twin_agrees(family):
    twin, z = families.twin(family), np.linspace(-30, 30, 24).reshape(2, 3, 4)[:, ::-1].T
    for name in ("log_partition", "mean", "slope"):
        np.testing.assert_allclose(getattr(family, name)(z), getattr(twin, name)(z), rtol=1e-13)
        assert np.ndim(getattr(family, name)(1)) == 0
    assert family.dispersion == twin.dispersion
    assert family.self_concordance == twin.self_concordance


@each_family
def test_it_is_as_self_concordant_as_it_declares(family):
    z, step = np.linspace(-30, 30, 601, retstep=True)
    rates = np.abs(np.diff(np.log(family.slope(z)))) / step  # |mu''| / mu'
    assert rates.max() == pytest.approx(family.self_concordance, abs=1e-9)


@each_family
def test_families_are_values(family):
    twin = pickle.loads(pickle.dumps(family))
    assert twin == family == eval(repr(family), vars(ag))
    assert hash(twin) == hash(family)
    assert family != ag.Gaussian(3.0)


@each("sigma", [0, -1.0, np.nan, np.inf, 1e-200, 1e200, "1"])
def test_a_bad_sigma_is_refused(sigma):
    with pytest.raises((ValueError, TypeError), match="sigma"):
        ag.Gaussian(sigma)
