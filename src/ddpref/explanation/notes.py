"""What an explanation holds. Its sentences are ready to show, and call V the set's "score"."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from ddpref.language import Kind
from ddpref.objective.score import FeatureScore
from ddpref.tables.values import rounded


@dataclass(frozen=True)
class Seen:
    """The values of a column in a pool's sample."""

    unit: Kind
    low: float
    high: float
    whole: bool  # whether all are whole numbers
    seconds: float | None = None  # in a unit, if the numbers are best shown as durations


@dataclass(frozen=True)
class Curve:
    """For values on a scale. For text, vectors and joint features, the scale is the quality."""

    unit: Kind  # of x: "number", or seconds for "duration" and, since 1970, "date"
    x: list[float]  # from the pool's least value to its greatest
    quality: list[float]  # at each x; empty if no quality is asked for, or x is the quality
    window: tuple[float, float]  # the stretch to draw, which leaves out far tails
    edges: list[float]  # of the pool's histogram
    pool: list[float]  # the share of the pool between each two edges
    picks: list[tuple[float, float]]  # x and quality, for the picks whose value is known
    seen: Seen | None = None
    of_quality: bool = False

    @property
    def shown_as(self) -> tuple[Kind, float]:
        """The kind in which x is labelled, and the factor to it: milliseconds are shown as 3:45."""
        seconds = self.seen and self.seen.seconds
        return ("duration", seconds) if seconds else (self.unit, 1)

    def label(self, x: float, step: float) -> str:
        """With no more detail than tells it from a value that is a `step` away."""
        kind, factor = self.shown_as
        return rounded(x * factor, kind, step * factor)


@dataclass(frozen=True)
class Bar:
    label: str
    quality: float | None
    pool: float | None  # the share of the pool that has this value
    picks: int
    item: str | None = None  # the item's name, if the label is its id


@dataclass(frozen=True)
class Bars:
    """For named values: every level, or the categories and tags that matter most."""

    bars: list[Bar]
    more: int = 0  # how many further values there are in the pool's sample


Profile = Curve | Bars | None


@dataclass(frozen=True)
class FeatureNote:
    name: str
    kind: Kind | None  # None where only a pool could tell
    sentence: str
    weight: float  # as the preference states it
    share: float  # of all the weight, and so the most that the feature can add to V
    influence: float | None  # its share in moving the picks; None with no pool
    alpha: float
    wanted: float | None  # diversity
    measure: str
    profile: Profile
    unknown: int = 0  # cells of the pool
    score: FeatureScore | None = None  # in a selection: the diversity achieved, and its parts of V


@dataclass(frozen=True)
class Aim:
    """What a preference asks of the set as a whole."""

    kind: Literal["maximize", "minimize", "represent", "order"]
    columns: list[str]
    sentence: str
    influence: float | None = None  # as a feature's; an order has none
    result: str = ""  # in a selection, such as "2,680 in total"
    from_aim: float = 0.0  # its part of V


@dataclass(frozen=True)
class RuleNote:
    rule: str
    share: float | None  # of all the weight; None for a rule that must hold
    verdict: str
    result: str = ""  # what the set comes to, such as "1,997 of 2,000"
    blank: str = ""  # names any picks that pass only because a cell is blank
    met: bool | None = None
    from_wish: float | None = None  # its part of V
    binds: bool | None = None  # whether it keeps a better set from being picked
    cost: float | None = None  # how much higher that set's V is; None if not by this rule alone


@dataclass(frozen=True)
class Swap:
    """The other item of an exchange."""

    row: int
    label: str
    value: float  # V after the exchange


@dataclass(frozen=True)
class Reason:
    label: str
    sentence: str
    stand_in: Swap | None  # the best within the rules, among the rows that were tried


@dataclass(frozen=True)
class Item:
    row: int
    cells: dict[str, str]  # in the explanation's `columns`
    why: Reason | None = None


@dataclass(frozen=True)
class WhyNot:
    row: int
    label: str
    sentence: str
    instead_of: Swap | None = None  # the pick whose place it would take at the least loss


@dataclass(frozen=True)
class Baseline:
    """Sets of the same size, with the same rows included and excluded, picked with no rules."""

    name: Literal["top k", "random"]  # top k is by depth and totals alone
    value: float  # the mean V
    low: float
    high: float
    sets: int
    obeying: int  # how many of them obey every rule


@dataclass(frozen=True)
class Lead:
    """How much higher one part of V is in the set than in random ones."""

    part: str
    gain: float


@dataclass(frozen=True)
class Distribution:
    """A column in each set, beside the pool: the share of rows with each value or range."""

    name: str
    labels: list[str]
    pool: list[float]
    sets: list[list[float]]
    means: list[str]  # for numbers: the pool's, then each set's
    # How far each set is from the pool: its mean in standard deviations, or else in items
    gaps: list[float]


@dataclass(frozen=True)
class Course:
    """How a column of the order runs from first pick to last. 0 is `lowest`, and 1 `highest`."""

    name: str
    heights: list[float | None]
    wanted: list[float]  # empty without an arc
    lowest: str
    highest: str


@dataclass(frozen=True, repr=False)
class Explanation:
    """`value` is the sum of each `from_depth`, `from_diversity`, `from_aim` and `from_wish`."""

    features: list[FeatureNote]  # most important first
    rules: list[RuleNote]  # in the preference's order
    aims: list[Aim]
    pool: str | None = None
    pool_size: int | None = None
    naming: list[str] = field(default_factory=list)  # the columns by which people know a row
    columns: list[str] = field(default_factory=list)  # worth showing with an item, `naming` first
    remarks: list[str] = field(default_factory=list)
    value: float | None = None  # None for a preference alone, and for a split or a large set of one
    items: list[Item] = field(default_factory=list)
    why_not: list[WhyNot] = field(default_factory=list)
    baselines: list[Baseline] = field(default_factory=list)
    leads: list[Lead] = field(default_factory=list)  # largest first
    distributions: list[Distribution] = field(default_factory=list)
    courses: list[Course] = field(default_factory=list)
    sets: list[Explanation] = field(default_factory=list)  # of a split

    def to_dict(self) -> dict[str, Any]:
        """The same, in types that JSON can hold."""
        return asdict(self)
