from xml.etree import ElementTree

import pytest

import ddpref
from ddpref.render import plots


def drawn(values, **feature):
    pick = ddpref.select({"features": {"f": {"quality": "high", **feature}}}, {"f": values}, 1)
    return ElementTree.fromstring(plots.quality(pick.explain().features[0]))


@pytest.mark.parametrize(
    ("values", "ticks"),
    [
        ([0.0, 0.31, 1.0], ["0", "0.2", "0.4", "0.6", "0.8", "1"]),
        ([0, 1, 1], ["0", "1"]),
        (["1:00", "2:10", "5:00"], ["1:00", "2:00", "3:00", "4:00", "5:00"]),
        (["1975-03-01", "2021-06-01"], ["1980", "1990", "2000", "2010", "2020"]),
        (["2024-01-20", "2024-04-20"], ["2024-02", "2024-03", "2024-04"]),
        (["2024-01-20", "2024-01-22"], ["2024-01-20", "2024-01-21", "2024-01-22"]),
    ],
)
def test_ticks_are_round_in_the_columns_own_spelling(values, ticks):
    texts = drawn(values).iter("text")
    assert [text.text for text in texts if float(text.get("y")) > plots.BOTTOM + 8] == ticks


def test_a_pick_lies_on_the_curve():
    (dot,) = drawn([0.0, 2.5, 5.0], range=[0, 10]).iter("circle")
    assert (float(dot.get("cx")), float(dot.get("cy"))) == (
        plots.RIGHT,
        (plots.TOP + plots.BOTTOM) / 2,
    )
