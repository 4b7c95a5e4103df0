"""The choice learner: quality, diversity, weights and alpha, from what was picked and passed over."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ddpref.columns.compiled import Array, Floats
from ddpref.columns.kinds import ON_A_LINE
from ddpref.language import Feature, Measure, Rule
from ddpref.learning import logit, writing
from ddpref.learning.examples import Examples
from ddpref.learning.measuring import frames, measured_by, typical_size
from ddpref.learning.qualities import Basis, basis_of
from ddpref.learning.rounds import Rounds, draw_rounds
from ddpref.learning.targets import Measured, Targets

USUAL = {"trend": 0.1, "waves": 0.03, "step": 0.03, "labels": 0.2, "ratio": 0.3, "diversity": 0.1}
MIX = 0.2
STEPS = 7
CUT = 0.02
TOL = 0.03


class Model(NamedTuple):
    bases: list[Basis]
    targets: list[Targets]
    fit: logit.Fit

    def thetas(self) -> list[Floats]:
        sizes = [part.columns.shape[-1] for part in (*self.bases, *self.targets)]
        return np.split(self.fit.theta, np.cumsum(sizes)[:-1])


def learn_choice(
    examples: Examples, measures: Sequence[Measure], rules: list[Rule], rng: np.random.Generator
) -> dict[str, Feature]:
    rounds = draw_rounds(examples, rules, rng)
    framed, size = frames(examples), typical_size(examples)
    bases = [basis for name in examples.features if (basis := basis_of(name, rounds, 0))]
    models = []
    for measure in measures:
        measured = Measured(rounds, measured_by(framed, measure, size))
        models.append(_fitted(rounds, bases, measured.targets(free=False), MIX, STEPS))
    return _written(max(models, key=lambda model: model.fit.evidence), framed, rounds)


def _fitted(
    rounds: Rounds, bases: list[Basis], targets: list[Targets], mix: float, steps: int
) -> Model:
    groups = [group for basis in bases for group in basis.groups]
    groups += [("diversity", one.columns.shape[-1]) for one in targets]
    families, sizes = [family for family, _ in groups], [size for _, size in groups]
    prior = logit.Prior(
        np.repeat(np.arange(len(groups)), sizes),
        np.repeat([family in ("ratio", "diversity") for family in families], sizes),
        np.array([list(USUAL).index(family) for family in families]),
        np.array(list(USUAL.values())),
    )
    design = logit.Design(
        _joined([basis.columns for basis in bases], rounds.rows.shape),
        _joined([one.columns for one in targets], rounds.open.shape),
        rounds.open,
    )
    return Model(bases, targets, logit.fit(design, prior, mix, steps))


def _joined(columns: list[Array], shape: tuple[int, ...]) -> Array:
    return np.concatenate([np.empty((*shape, 0)), *columns], axis=-1, dtype=np.float32)


def _written(model: Model, framed: dict[str, Feature], rounds: Rounds) -> dict[str, Feature]:
    parts = [*model.bases, *model.targets]
    thetas = model.thetas()
    sways = [float((part.columns @ theta).std()) for part, theta in zip(parts, thetas, strict=True)]
    features: dict[str, Feature] = {}
    merits, stakes = {}, {}
    for part, theta, sway in zip(parts, thetas, sways, strict=True):
        if sway <= CUT * max(sways):
            continue
        name = part.name
        if isinstance(part, Basis):
            merits[name], shape = part.write(theta, TOL)
            features[name] = Feature(kind=framed[name].kind, quality=shape)
        else:
            stakes[name], wanted = part.write(theta)
            quality = features[name].quality if name in features else None
            features[name] = part.feature.replace(quality=quality, diversity=round(wanted, 3))
    weights = {name: merits.get(name, 0) + stakes.get(name, 0) for name in features}
    top = max(weights.values())
    return {
        name: features[name].replace(
            weight=writing.rounded(weights[name] / top),
            alpha=round(stakes.get(name, 0) / weights[name], 3),
        )
        for name in sorted(features, key=lambda name: -weights[name])
    }
