"""A leaderboard's input, reports, choice of pairs and stored state."""

import copy
import pickle
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import anyglm as ag
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from ranking.worlds import round_robin


def small_board():
    board = ag.Leaderboard(0.1).update(["a", "b", 7], ["b", 7, "a"], [1, 0.5, 0], 300, [1, 0, -1])
    return board.update("a", "$x_$\n", [1, 0], cluster=["p", 2.5]).add("\ud800")


def test_every_form_of_column_gives_the_same_board():
    first, second, result = ["a", "b", "a", "a"], ["b", "c", "c", "b"], [1, 0, 1, 1]
    wanted = ag.Leaderboard().update(first, second, result).summary().table
    for form in (np.array, pd.Series, pd.Categorical, tuple, iter):
        board = ag.Leaderboard().update(form(first), form(second), np.array([result], bool).T)
        assert board.summary().table.equals(wanted)
    board = ag.Leaderboard().update("a", ["b", "c"], 1, [2, 1]).update("c", "b", True)
    assert board.update([], [], []).summary().table.equals(wanted) and board.n == 4
    assert ag.Leaderboard().add([1, 1.0, np.int8(1), "1"]).items == ["1", 1]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"result": [1, np.nan]}, "result is nan in row 1"),
        ({"result": [1, 0.6]}, "result is 0.6 in row 1"),
        ({"result": [1, 0, 1]}, "lengths differ: first has 2, second has 2, result has 3"),
        ({"result": np.ones((2, 2))}, "one value in each row"),
        ({"count": [1, -1]}, "count is -1 in row 1"),
        ({"count": [1, 0.5]}, "count is 0.5 in row 1"),
        ({"count": 6e11}, "at most 1e.12 votes"),
        ({"advantage": [0, 2]}, "advantage is 2 in row 1"),
        ({"second": ["x", "y"]}, "row 1 has the same item"),
        ({"second": ["x", None]}, "second has a missing value in row 1"),
        ({"second": np.ma.array([1, 2], mask=[0, 1])}, "second has a missing value in row 1"),
        ({"second": [["x"], ["z"]]}, "second must hold text or numbers"),
        ({"second": b"x"}, "must be text or a number"),
        ({"cluster": [1, np.nan]}, "cluster has a missing value in row 1"),
        ({"first": range(2001), "second": "x", "result": 1}, "at most 2000 items"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(arguments, message):
    board = small_board()
    before = pickle.dumps(board)
    with pytest.raises(ValueError, match=message):
        board.update(**{"first": ["a", "y"], "second": ["x", "z"], "result": 1} | arguments)
    assert pickle.dumps(board) == before


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: ag.Leaderboard(1), "delta must lie"),
        (lambda: small_board().ranks("focused"), "method must be"),
        (lambda: small_board().difference("a", "z"), "'z' is none of the items"),
        (lambda: small_board().difference("a", "a"), "needs two items"),
        (lambda: small_board().next_pairs(0), "count must lie"),
        (lambda: ag.Leaderboard().next_pairs(1), "at least two items"),
        (lambda: ag.Leaderboard().plot(), "nothing to draw"),
    ],
)
def test_bad_questions_are_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_a_board_without_votes_decides_nothing():
    assert ag.Leaderboard().ranks().empty and "0 items" in str(ag.Leaderboard().summary())
    board = ag.Leaderboard().add([*"abcd"])
    assert board.ranks("asymptotic").values.tolist() == [[0, 1, 4]] * 4
    assert board.next_pairs(2) == [("a", "b"), ("c", "d")]


def test_votes_go_where_the_order_is_open():
    board = round_robin([2, 0.02, 0, -2], 300)
    assert Counter(board.next_pairs(100)).most_common(1)[0][0] == (1, 2)
    assert all("new" in pair for pair in board.add("new").next_pairs(5))


def test_a_copy_goes_on_as_the_original(tmp_path):
    board = small_board()
    ag.save(board, tmp_path / "board.anyglm")
    copies = ag.load(tmp_path / "board.anyglm"), pickle.loads(pickle.dumps(board)), copy.copy(board)
    for each in (board, *copies):
        each.update("a", "$x_$\n", 1, cluster="p")
        assert str(each.summary()) == str(board.summary()) and "2 clusters" in str(each.summary())
        assert repr(each) == "<Leaderboard delta=0.1, items=5, n=903>"


@pytest.mark.parametrize(("column", "value"), [(0, 9), (2, 3), (3, 5), (4, -1), (5, np.nan)])
def test_a_damaged_state_is_refused(column, value):
    state = small_board().__getstate__()
    state["tallies"][0, column] = value
    with pytest.raises(ValueError, match="row 0"):
        ag.Leaderboard.__new__(ag.Leaderboard).__setstate__(state)


def test_the_state_grows_with_the_pairs_and_not_with_the_votes():
    board = ag.Leaderboard().update(np.arange(30_000) % 3, 3, np.arange(30_000) % 2)
    assert len(pickle.dumps(board)) < 1000


def test_threads_lose_no_vote():
    board = ag.Leaderboard()

    def work(name):
        for _ in range(10):
            board.update(name, "hub", [1, 0])
            assert board.ranks().loc[name, "best_rank"] == 1

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
    assert board.summary().table["votes"].to_dict() == {"hub": 80} | dict.fromkeys(range(4), 20)


def test_names_stay_text_in_the_summary_and_the_plot():
    board = round_robin([1, 0, -1], 300).update("<b>$x_$\x1b", 0, 0)
    summary = board.summary()
    assert "\x1b" not in str(summary) and "<b>" not in summary._repr_html_()
    ax = board.plot(ax=Figure().add_subplot())
    ax.figure.draw_without_rendering()
    bars = [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in ax.containers[0]]
    np.testing.assert_allclose(bars, summary.table[["exact_best", "exact_worst"]] + [-0.4, 0.4])
