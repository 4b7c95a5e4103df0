"""Parts fitted together, and what the fit says in the language of preferences."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ddpref.columns.compiled import Floats
from ddpref.language import Feature
from ddpref.learning import logit
from ddpref.learning.choices import Choices
from ddpref.learning.parts import TOLERANCE, Part, joined

_FEW_LABELS = 128  # up to this many of a column's labels are fitted as dense columns
_MOST_ALONE = 400  # choices that are also studied without the rest of their sets


@dataclass(frozen=True)
class Model:
    choices: Choices
    parts: list[Part]
    thetas: list[Floats]  # each part's coefficients
    chances: Floats  # [choice, candidate]

    @classmethod
    def fit(cls, choices: Choices, parts: Sequence[Part], alone: float) -> Model:
        """`alone` is the share of the loss in which a choice does not see the rest of its set."""
        parts = _in_order(parts)
        design = _design(choices, parts)
        if design.in_set.size:
            design = _also_alone(design, alone)
        theta, chances = logit.fit(design, [group for part in parts for group in part.groups])
        ends = np.cumsum([part.columns.shape[-1] for part in parts])
        return cls(choices, parts, np.split(theta, ends[:-1]), chances[: len(choices.rows)])

    def tempered(self, share: Callable[[Part], float]) -> Model:
        """With only a `share` of what draws items together, and the qualities fitted again.

        The fit knows the rest of a set, while a search only guesses it. At full strength it would
        pick some close-knit group that is seldom wanted, over the items that often are.
        """
        count = sum(part.in_set for part in self.parts)
        thetas, offset, changed = [], self.choices.offset, False
        for part, theta in zip(self.parts[:count], self.thetas, strict=False):
            if share(part) < 1 and np.vdot(part.columns @ theta, part.columns[..., 0]) > 0:
                theta, changed = theta * share(part), True
            thetas.append(theta)
            offset = offset + part.columns @ theta
        if changed and self.parts[count:]:
            thetas += Model.fit(replace(self.choices, offset=offset), self.parts[count:], 1).thetas
        return replace(self, thetas=thetas) if changed else self

    def promise(self, part: Part) -> float:
        """The log Bayes factor for one more part, beyond what its feature's own could still do."""
        offset = np.log(
            self.chances, out=np.full(self.chances.shape, -np.inf), where=self.chances > 0
        )
        offset[:, 0] = offset[:, 0].clip(-50)
        # A choice that stands for many picks is still one piece of evidence.
        rest = replace(self.choices, offset=offset, weight=np.ones(len(offset)))

        own = [at for at, one in enumerate(self.parts) if one.slot == part.slot]
        # A rival to a strong part would be as strong.
        least = max((abs(self.thetas[at]).max() for at in own), default=0.0)

        def of(parts: list[Part]) -> float:
            priors, sizes = zip(*(group for one in parts for group in one.groups), strict=True)
            deviations = np.repeat([prior.deviation for prior in priors], sizes).clip(least)
            return logit.promise(_design(rest, parts), deviations)

        held = [self.parts[at] for at in own]
        return of([*held, part]) - (of(held) if held else 0.0)

    def tallies(self, height: int) -> tuple[Floats, Floats]:
        """How often each row of the table went back, and how often the fit would have it."""
        rows, weight = self.choices.rows, self.choices.weight
        due = np.bincount(rows.ravel(), (self.chances * weight[:, None]).ravel(), height)
        return np.bincount(rows[:, 0], weight, height).astype(float), due.astype(float)

    def effects(self) -> list[float]:
        """For each part, how far it sets a pick apart from a rival, in log odds."""
        found, rivals = [], np.isfinite(self.choices.offset)
        for part, theta in zip(self.parts, self.thetas, strict=True):
            utility = part.columns @ theta
            utility = utility if part.in_set else utility[self.choices.rows]
            found.append(float(np.sqrt(((utility - utility[:, :1]) ** 2)[rivals].mean() / 2)))
        return found

    def features(self) -> dict[str, Feature]:
        """With weights in log odds, and first those that move the picks most.

        A weight does not tell that, since a diversity may vary little. A part too faint to change
        a pick is left out.
        """
        found: dict[str, Feature] = {}
        moved = defaultdict[str, float](float)
        fitted = zip(self.parts, self.thetas, self.effects(), strict=True)
        for part, theta, effect in sorted(fitted, key=lambda one: one[0].in_set):
            if effect > TOLERANCE:
                found[part.name] = joined(found.get(part.name), part.write(theta))
                moved[part.name] += effect**2
        return {name: found[name] for name in sorted(moved, key=moved.__getitem__, reverse=True)}


def _is_wide(part: Part) -> bool:
    return part.of_labels and part.columns.shape[1] > _FEW_LABELS


def _in_order(parts: Sequence[Part]) -> list[Part]:
    """As a design has its coefficients."""
    return sorted(parts, key=lambda part: (not part.in_set, _is_wide(part)))


def _design(choices: Choices, parts: Sequence[Part]) -> logit.Design:
    used, rows = choices.used
    in_set = [np.empty((*rows.shape, 0))]
    dense, labels = [np.empty((len(used), 0))], [sparse.csr_array((len(used), 0))]
    for part in parts:
        if part.in_set:
            in_set.append(part.columns)
        elif _is_wide(part):
            labels.append(part.columns[used])
        else:
            own = part.columns[used]
            dense.append(own.toarray() if part.of_labels else own)
    stacked = np.dstack(in_set), np.hstack(dense), sparse.hstack(labels, "csr")
    return logit.Design(rows, choices.offset, choices.weight, *stacked)


def _also_alone(design: logit.Design, share: float) -> logit.Design:
    """The design, and some of its choices again with nothing from the rest of their sets."""
    some = slice(None, None, -(-len(design.rows) // _MOST_ALONE))
    weight = design.weight[some] * share * design.weight.sum() / design.weight[some].sum()
    return replace(
        design,
        rows=np.vstack([design.rows, design.rows[some]]),
        offset=np.vstack([design.offset, design.offset[some]]),
        weight=np.append(design.weight * (1 - share), weight),
        in_set=np.vstack([design.in_set, np.zeros_like(design.in_set[some])]),
    )
