"""A name is drawn as it is written, whatever matplotlib's settings for mathtext."""

import anyglm as ag
import matplotlib
import pytest
from matplotlib.figure import Figure


@pytest.mark.parametrize("parse_math", [True, False])
def test_a_price_is_drawn_as_plain_text(parse_math):
    path = {"n": [1, 2], "estimate": [0, 0], "lower": [-1, -1], "upper": [1, 1]}
    with matplotlib.rc_context({"text.parse_math": parse_math}):
        figure = Figure()
        label = ag.plot.interval(path, figure.subplots(), label="$5 or $6").get_legend().texts[0]
        plain = figure.text(0, 0, "$5 or $6", parse_math=False, font=label.get_fontproperties())
        assert label.get_window_extent().width == pytest.approx(plain.get_window_extent().width)
