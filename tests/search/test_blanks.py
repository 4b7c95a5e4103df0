"""A pick that passes a rule only by a blank cell is named."""

import pytest

import ddpref
from ddpref.search.blanks import blank_passes

POOL = {
    "name": ["Flapjack", "Brownie", "Scone", "Tart", "Bun"],
    "q": [5, 4, 3, 2, 1],
    "allergen": ["nuts", None, "milk", "egg", "milk"],
    "baker": ["Ash", "Bly", None, "Cox", "Dee"],
    "minutes": [10, 20, 30, None, 50],
}
HIGH = {"features": {"q": {"quality": "high"}}}


@pytest.mark.parametrize(
    ("rule", "passes"),
    [
        ({"where": {"allergen": {"not": "nuts"}}, "min": "100%"}, [(1, "allergen")]),
        ({"where": {"allergen": "nuts"}, "max": 0}, [(1, "allergen")]),
        ({"where": {"allergen": {"contains": "nut"}}, "max": 1}, [(1, "allergen")]),
        ({"where": {"minutes": {"between": [25, 99]}}, "max": 0}, [(3, "minutes")]),
        ({"per": "baker", "max": 1}, [(2, "baker")]),
        ({"distance": "minutes", "min": 15}, [(3, "minutes")]),
        # Whatever these blanks hide, the rule holds, or need not.
        ({"where": {"allergen": "nuts"}, "max": 2}, []),
        ({"where": {"allergen": "nuts"}, "min": 1}, []),
        ({"where": {"allergen": "nuts", "baker": "Ash"}, "max": 0}, []),
        ({"per": "baker", "max": 2}, []),
        ({"where": {"allergen": "nuts"}, "max": 0, "weight": 9}, []),
    ],
)
def test_the_blanks_that_matter(rule, passes):
    picks = ddpref.select(HIGH, POOL, 3, rules=[rule])
    assert [(one.row, one.column) for one in blank_passes(picks.outcome)] == passes


def test_select_says_which_pick_and_which_rule(caplog):
    ddpref.select(HIGH, POOL, 2, rules=[{"where": {"allergen": "nuts"}, "max": 0}])
    (said,) = caplog.messages
    assert said.startswith("Brownie")
    assert said.endswith('"none where allergen is "nuts"" only because its allergen is blank.')
