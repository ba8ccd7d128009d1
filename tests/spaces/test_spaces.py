import pickle

import anyglm as ag
import numpy as np
import pytest
from reference.problems import each_space, in_ball, on_sphere


def test_membership_is_the_defining_inequalities():
    points = 3 * in_ball(np.random.default_rng(0), 2000, 3)
    short = np.linalg.norm(points, axis=1) <= 2
    A, b = np.array([[1.0, 2, 0], [0, -30, 10]]), np.array([0.5, 4])
    for space, expected in [
        (ag.Ball(3, 2.0), short),
        (ag.Box([-1, -1, -1], [2, 2, 2]), ((points >= -1) & (points <= 2)).all(axis=1)),
        (ag.Polytope(A, b, 2.0), short & (points @ A.T <= b).all(axis=1)),
    ]:
        np.testing.assert_array_equal(space.contains(points), expected)
        assert space.contains(points[0]) is bool(expected[0])


def test_a_vector_scaled_to_the_radius_is_inside_despite_rounding():
    directions = on_sphere(np.random.default_rng(0), 1000, 17)
    assert ag.Ball(17, 6.1).contains(6.1 * directions).all()
    assert not ag.Ball(17, 6.1).contains(6.1 * (1 + 1e-9) * directions).any()


@each_space
def test_spaces_are_values(make_space):
    space = make_space(3, 2.0)
    assert (space.dim, space.radius) == (3, pytest.approx(2.0))
    assert pickle.loads(pickle.dumps(space)) == space == eval(repr(space), vars(ag))
    assert len({space, make_space(3, 2.0), make_space(3, 2.5), make_space(2, 2.0)}) == 3


def test_a_space_keeps_its_own_arrays():
    upper = np.ones(2)
    space = ag.Box(-upper, upper)
    upper[:] = 9
    assert pickle.loads(pickle.dumps(space)).upper.tolist() == [1, 1]
    with pytest.raises(ValueError, match="read-only"):
        space.upper[0] = 5
