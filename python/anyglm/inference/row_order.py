"""What to tell a user whose rows foretell their own noise, which a bet cannot allow for."""

from anyglm import _core
from anyglm.families.canonical import Family


def fault_of_order(bets: _core.FocusedIntervals, family: Family) -> str | None:
    if family._facts.bounded and bets.is_frequency_table():
        return (
            "Each row holds only successes or only failures, as in a table of frequencies, so its "
            "trials depend on its response and the focused intervals are not guaranteed. Give one "
            "row for each cell, with its successes and its trials."
        )
    if bets.looks_sorted():
        return (
            "Neighbouring rows err alike, as when rows are sorted by their response, so the "
            "focused intervals are not guaranteed. Give the rows in their order of arrival, or "
            "shuffle them once if it is lost. If they are in order, the model misses a change "
            "over time."
        )
    return None
