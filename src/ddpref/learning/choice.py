"""The choice learner: quality, diversity, weights and alpha, from what was passed over."""

import logging
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ddpref.columns.compiled import Floats
from ddpref.columns.kinds import ON_A_LINE
from ddpref.language import Feature, Measure, Rule
from ddpref.learning.basis import Basis
from ddpref.learning.cells import kind_of
from ddpref.learning.examples import Examples
from ddpref.learning.labels import folded, presences
from ddpref.learning.measuring import avoids_copies, frames
from ddpref.learning.model import Caution, Model, tidied
from ddpref.learning.pairs import best_pair, halves
from ddpref.learning.qualities import basis_of, trend
from ddpref.learning.relative import drifting, rarities
from ddpref.learning.rounds import Rounds, draw_rounds
from ddpref.learning.screening import screened
from ddpref.learning.targets import Measured

log = logging.getLogger("ddpref")

WARY, BOLD = Caution(0.2, 0.5, 6.0), Caution(0.1, 1.0, 1.0)
CLEARLY = 5.0  # the gain in log evidence that another measure must bring
RARITY_GAIN = 1.0
PRESENCE_GAIN = 2.0
PAIR_GAIN = 9.0  # high, as a pair is the best of thousands
MOST_PAIRS = 4
PROMISING = 0.35  # the doubt below which free targets are tried
HOPEFUL = 0.29  # below which sharp steps are too
EXACTING = 0.21  # and below which both are kept
STEP_KNOTS = 48
BALLAST = 0.3  # the stake in the examples' mean diversity, for each unit of a quality's range


def learn_choice(
    examples: Examples, measures: Sequence[Measure], rules: list[Rule], rng: np.random.Generator
) -> dict[str, Feature]:
    """Empty if the examples show no preference."""
    rounds = screened(draw_rounds(examples, rules, rng), rng)
    examples, positions = rounds.examples, drifting(rounds.examples)
    kinds = {name: kind_of(examples.table, name) for name in examples.features}
    if not (rounds.several and set(kinds.values()) & set(ON_A_LINE)):
        measures = measures[:1]
    every = [Measured(rounds, frames(examples, measure), positions) for measure in measures]
    every = every[:1] + [other for other in every[1:] if not other.misses_likeness(every[0])]
    bases, targets = _bases(rounds, positions, 0), every[0].targets()
    if not (bases or targets):
        return {}
    first = Model.blank(rounds, WARY).refitted(5, bases, targets)
    fits = [first, *(first.refitted(3, targets=other.targets()) for other in every[1:])]
    # The first measure carries over best to new pools, so with a human picker it is hard to unseat.
    lead = CLEARLY - 0.1 * first.fit.evidence * (min(map(Model.doubt, fits)) > PROMISING)
    merits = [one.fit.evidence + lead * (one is first) for one in fits]
    model = fits[int(np.argmax(merits))]
    for name in (name for name, kind in kinds.items() if kind in ("tags", "text")):
        for basis in presences(name, rounds):
            if not examples.table.has(basis.name):
                model = _with(model, basis, PRESENCE_GAIN) or model
    if len(examples) > 2:
        model = _extended(model, [name for name in kinds if name not in positions])
        close = [m for m, own in zip(every, merits, strict=True) if own > max(merits) - 4 * CLEARLY]
        model = _sharpened(model, close, positions) or model
    if (noise := model.may_be_noise()) and not rules:
        log.warning("The examples look much like random picks, so what was learned may be noise.")
    features = model.pruned(sharp=model.caution == BOLD, hard=noise and bool(rules)).features(kinds)
    features = folded(features, kinds)
    if model.caution == WARY:
        features = _as_varied(
            features if rounds.several else _modest(features), every[int(np.argmax(merits))]
        )
    return tidied(features) if features else {}


def _bases(rounds: Rounds, positions: dict[str, Floats], steps: int) -> list[Basis]:
    found = (
        trend(name, positions[name][rounds.rows])
        if name in positions
        else basis_of(name, rounds, steps)
        for name in rounds.examples.features
    )
    return [basis for basis in found if basis]


def _extended(model: Model, names: list[str]) -> Model:
    """With rarity and pairs of features, where the evidence is clear."""
    for basis in rarities(model.rounds):
        model = _with(model, basis, RARITY_GAIN) or model
    options = halves(model.rounds, names)
    for _ in range(MOST_PAIRS):
        pair = best_pair(model, options)
        if not (pair and (better := _with(model, pair, PAIR_GAIN))):
            break
        model = better
    return model


def _with(model: Model, basis: Basis, gain: float) -> Model | None:
    """The fit goes on improving by itself, so the model without the basis gets as many steps."""
    richer = model.refitted(3, [*model.bases, basis])
    if richer.fit.evidence < model.fit.evidence + gain:
        return None
    return richer if richer.fit.evidence > model.refitted(3).fit.evidence + gain else None


def _sharpened(model: Model, every: list[Measured], positions: dict[str, Floats]) -> Model | None:
    """For a picker who is all but predictable: any target, sharp steps, and little hedging."""
    if model.doubt() > PROMISING:
        return None
    free = replace(model, caution=BOLD)
    best = min((free.refitted(4, targets=m.targets(free=True)) for m in every), key=Model.doubt)
    if best.doubt() > HOPEFUL:
        return None
    numbers = sum(feature.kind in ON_A_LINE for feature in every[0].features.values())
    knots = min(STEP_KNOTS, 4 * STEP_KNOTS // max(numbers, 1))
    extras = [basis for basis in model.bases if basis.feature is not None]
    sharp = best.refitted(20, [*_bases(model.rounds, positions, knots * (knots >= 8)), *extras])
    return sharp if sharp.doubt() < EXACTING else None


def _modest(features: dict[str, Feature]) -> dict[str, Feature]:
    """One set is one draw of each diversity, however many items it has, so no stake in one may
    outweigh the strongest quality."""
    merits = {name: own.weight * (1 - (own.alpha or 0)) for name, own in features.items()}
    most, modest = max(merits.values(), default=0.0), dict(features)
    for name, own in features.items():
        if 0 < most < own.weight - merits[name]:
            weight = merits[name] + most
            modest[name] = own.replace(weight=weight, alpha=most / weight)
    return modest


def _as_varied(features: dict[str, Feature], measured: Measured) -> dict[str, Feature]:
    """Add to each quality a wish for the examples' mean diversity.

    In a pool larger than the examples', a quality alone would pile the picks on its peak. One set
    cannot show how much its diversity matters, so it gets the paper's even trade-off.
    """
    varied, alone = dict(features), len(measured.observed) == 1
    means = np.ma.masked_invalid(measured.observed).mean(axis=0).tolist()
    for name, known, mean in zip(measured.names, measured.known, means, strict=True):
        own = features.get(name)
        if own and own.quality is not None and mean is not None and known.mean() > 0.9:
            usual = 1.0 if avoids_copies(own) else mean
            stake = own.weight * (own.alpha or 0)
            # Near 1, a root moves half as far as D does, which a squared error makes a quarter.
            stiff = max(4 * usual**2, 1) if measured.features[name].measure == "breadth" else 1
            extra = (1.0 if alone else BALLAST * stiff) * (own.weight - stake)
            wanted = (stake * (own.diversity or 0) + extra * usual) / (stake + extra)
            varied[name] = measured.features[name].replace(
                quality=own.quality,
                diversity=usual if alone else wanted,
                weight=own.weight + extra,
                alpha=(stake + extra) / (own.weight + extra),
            )
    return varied
