"""The order of a set's items: from its columns to the costs of a sequence.

Each smoothed column and each arc is scaled so that a random order pays 1 an item for it. They then
weigh alike, whatever their units.
"""

import numpy as np

from ddpref.columns import EncodedField, encode, kind_of
from ddpref.columns.compiled import Array, Floats, Ints
from ddpref.errors import InputError
from ddpref.language import Feature, Preference, fold
from ddpref.search.sequencing import Costs, cheapest
from ddpref.tables import Table
from ddpref.tables.musical_keys import musical_keys

MOST_ORDERED = 5000  # every pair of items has a cost


def arrange(picks: Table, preference: Preference) -> Ints:
    """The permutation that puts `picks` in the preference's order. Ties stay as they came."""
    order, k = preference.order, picks.height
    if not order or k < 2:
        return np.arange(k)
    if order.by:
        keys = _sort_keys(picks, preference, order.by)
        return np.argsort(-keys if order.descending else keys, kind="stable")  # blanks go last
    check_order(picks, preference, k)
    costs = Costs(
        steps=np.zeros((k, k), np.float32),
        heights=np.zeros((k, len(order.arc))),
        arcs=np.zeros((k, len(order.arc))),
        equal=np.zeros((k, k), np.uint8),
    )
    for name in order.smooth:
        costs.steps[:] += _step_costs(_distances(picks, preference, name))
    for at, (name, arc) in enumerate(order.arc.items()):
        costs.heights[:, at] = _standardised(heights(picks, preference, name))
        costs.arcs[:, at] = _standardised(along(arc, k))
    for name in order.space:
        costs.equal[:] += _equal(picks, preference, name)
    np.fill_diagonal(costs.equal, 0)
    return cheapest(costs)


def check_order(pool: Table, preference: Preference, k: int | None = None) -> None:
    """Refuse an order that cannot be followed, before any search."""
    order = preference.order
    for name in order.columns:
        if _stated(preference, name) is None:
            pool.find(name)
    if order and not order.by and (k or 0) > MOST_ORDERED:
        raise InputError(
            f"smooth, arc and space order at most {MOST_ORDERED:,} items, not {k:,}. Pick fewer, "
            "or sort them with order.by (--order-by)."
        )


def along(arc: tuple[float, ...], k: int) -> Floats:
    """The arc's height at each of k places."""
    return np.interp(np.linspace(0, 1, k), np.linspace(0, 1, len(arc)), arc)


def heights(picks: Table, preference: Preference, name: str) -> Floats:
    """Each pick's height: 0 is the set's lowest value and 1 its highest. NaN where unknown.

    A column without high and low values rises with the quality that the preference gives it.
    """
    values, stated = _values(picks, preference, name), _stated(preference, name)
    if values is None:
        if stated is None or stated.quality is None:
            raise InputError(
                f"An arc needs high and low values, and {name!r} has none. Give its feature "
                "`levels`, lowest first, or a quality."
            )
        encoded = encode(picks, {name: stated})[name]
        values = np.where(encoded.known, encoded.quality, np.nan)
    return _in_unit_range(values)


def _stated(preference: Preference, name: str) -> Feature | None:
    return {fold(key): feature for key, feature in preference.features.items()}.get(fold(name))


def _encoded(picks: Table, preference: Preference, name: str) -> EncodedField:
    """The column in its own units, of the kind that the preference gives it."""
    stated = _stated(preference, name) or Feature()
    kind = kind_of(name, stated, picks)
    plain = stated.replace(kind=kind, quality=None, diversity=1.0, measure="spread", affinity=None)
    return encode(picks, {name: plain}, exact=True)[name]


def _values(picks: Table, preference: Preference, name: str) -> Floats | None:
    """The picks' places along a line, or in turns of a circle. None for a kind that has neither."""
    encoded = _encoded(picks, preference, name)
    if encoded.field.kind == "boolean":
        return picks.numbers(name, "boolean").astype(float)
    return None if encoded.field.kind in ("category", "tags", "text", "vector") else encoded.place


def _in_unit_range(values: Floats) -> Floats:
    known = values[np.isfinite(values)]
    low, high = (known.min(), known.max()) if len(known) else (0.0, 0.0)
    return np.where(np.isfinite(values), (values - low) / (high - low or 1), np.nan)


def _standardised(values: Floats) -> Floats:
    """With a mean of 0, which blanks get too, and a variance of a half."""
    known = values[~np.isnan(values)]
    if not len(known) or np.ptp(known) == 0:
        return np.zeros(len(values))
    scaled: Floats = (values - known.mean()) / (known.std() * np.sqrt(2))
    return np.nan_to_num(scaled)


def _distances(picks: Table, preference: Preference, name: str) -> Array:
    """Between every two picks. Numbers keep their plain gaps: V's would make a leap cheap."""
    stated = _stated(preference, name)
    has_levels = stated is not None and stated.stated_kind in ("ordered", "cyclic", "rarity")
    if not has_levels and (keys := musical_keys(picks, name)) is not None:
        return _gaps(keys[:, 0], period=12) + _gaps(keys[:, 1])
    encoded = _encoded(picks, preference, name)
    if encoded.field.kind == "cyclic":
        return _gaps(encoded.place, period=1)
    if (values := _values(picks, preference, name)) is not None:
        return _gaps(_in_unit_range(values))
    return encoded.distances(np.arange(picks.height), np.arange(picks.height))


def _gaps(values: Floats, period: float | None = None) -> Array:
    short = values.astype(np.float32)
    gaps: Array = np.abs(np.subtract.outer(short, short))
    return np.minimum(gaps, period - gaps) if period else gaps


def _step_costs(distances: Array) -> Array:
    """Squared, so that one leap costs more than several steps. A blank costs the mean."""
    squares = np.square(distances, dtype=np.float32)
    np.fill_diagonal(squares, np.nan)
    known = ~np.isnan(squares)
    mean = squares.sum(where=known) / max(known.sum(), 1)
    return np.where(known, squares / np.float32(mean or 1), np.float32(1))


def _equal(picks: Table, preference: Preference, name: str) -> Array:
    """Which picks have the same value, or share a tag, as a duet does with each singer's songs."""
    encoded, rows = _encoded(picks, preference, name), np.arange(picks.height)
    if encoded.field.kind == "tags":
        return encoded.distances(rows, rows) < 1
    if encoded.field.kind == "vector":
        return encoded.distances(rows, rows) < 1e-5  # float32 cannot tell them apart
    values = picks.keys(name) if encoded.field.kind == "text" else encoded.place
    return np.equal.outer(values, values)


def _sort_keys(picks: Table, preference: Preference, name: str) -> Floats:
    """Numbers and levels by their value, and words by the alphabet, whatever their accents."""
    if (values := _values(picks, preference, name)) is not None:
        return values
    plain = picks.labels(name).str.normalize("NFD").str.replace_all(r"\p{Mn}", "")
    return plain.str.to_lowercase().rank("dense").cast(float).to_numpy()
