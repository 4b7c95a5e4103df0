"""`ddpref evaluate`, `compare` and `paper`."""

from collections.abc import Callable
from typing import Annotated, Any

import ddpref
from ddpref.cli import console
from ddpref.cli.flags.common import MAIN, OUTPUT, Count, Json, Learner, Seed, Size, flag, flag_group
from ddpref.cli.flags.preference import load_preference
from ddpref.cli.flags.reading import Learning, Reading
from ddpref.errors import InputError

Trials = Annotated[int, flag(MAIN, "N", help="Repeats, or folds, of each task. Default: 5.")]
Tasks = Annotated[tuple[str, ...], flag(MAIN, "NAME", help="Run only this task. May be repeated.")]


@flag_group
class Showing:
    """Where a result goes.

    Args:
        plots: Draw the plots into this folder.
    """

    json: Json = False
    plots: Annotated[str | None, flag(OUTPUT, "FOLDER")] = None

    def run(self, work: Callable[[], Any], *inputs: str | None) -> None:
        """Check the outputs, do the work, and give its result."""
        from ddpref.cli import outputs

        outputs.Outputs(*inputs).folder(self.plots)
        if self.plots is not None:
            from ddpref.render import figures

            figures.check()
        result = work()
        console.emit_json(result.to_dict()) if self.json else console.emit(str(result))
        if self.plots is not None:
            for path in figures.save_figures(result, self.plots):
                outputs.wrote(path)


def evaluate(
    examples: list[str],
    /,
    *,
    pool: Annotated[str | None, flag(MAIN, "TABLE")] = None,
    method: Annotated[Learner, flag(MAIN, "NAME")] = "auto",
    folds: Count = 5,
    sweep_alpha: Annotated[bool, flag(MAIN)] = False,
    sweep_size: Annotated[bool, flag(MAIN)] = False,
    seed: Seed = 0,
    showing: Showing = Showing(),
    learning: Learning = Learning(),
    reading: Reading = Reading(),
) -> None:
    """See whether example sets hold a preference, by cross-validation.

    Args:
        examples: A table, playlist or folder for each set, or one long table.
        pool: The catalogue that the sets were picked from.
        method: The learner to evaluate.
        folds: The number of folds. Default: 5.
        sweep_alpha: Also measure overlap at each alpha.
        sweep_size: Also measure it by the number of example sets.
    """

    def work() -> Any:
        catalogue = None if pool is None else reading.pool(pool)
        sets = learning.sets(examples, catalogue, reading)
        arguments = learning.arguments(sets[0] if catalogue is None else catalogue, reading)
        arguments |= {"alphas": sweep_alpha or (), "sizes": sweep_size or ()}
        return ddpref.evaluate(sets, catalogue, method=method, folds=folds, seed=seed, **arguments)

    showing.run(work, *examples, pool, *reading.files)


def compare(
    preferences: list[str],
    /,
    *,
    pool: Annotated[str, flag(MAIN, "TABLE")],
    k: Size = 10,
    seed: Seed = 0,
    showing: Showing = Showing(),
    reading: Reading = Reading(),
) -> None:
    """Measure how alike preferences rank the sets of a pool.

    Args:
        preferences: Two or more preference files.
        pool: The table from which random sets are drawn.
    """
    from ddpref.evaluation.metrics import similarity_matrix

    named = {path.removesuffix(".toml"): load_preference(path) for path in preferences}
    if len(named) < 2:
        raise InputError("Name at least two different preference files to compare.")
    showing.run(lambda: similarity_matrix(named, reading.pool(pool), k, seed=seed), pool)


def blocks(
    *, trials: Trials = 5, task: Tasks = (), seed: Seed = 0, showing: Showing = Showing()
) -> None:
    """The blocks world: Figures 4 to 6 and Table 3."""
    from ddpref.evaluation import blocks_experiment

    showing.run(lambda: blocks_experiment(trials=trials, tasks=task or None, seed=seed))


def playlists(
    table: str,
    /,
    *,
    trials: Trials = 5,
    task: Tasks = (),
    seed: Seed = 0,
    showing: Showing = Showing(),
) -> None:
    """The playlist protocol: Figures 7 and 8 and Table 4.

    Args:
        table: A long table of playlists, with the columns "task", "set" and "chosen".
    """
    from ddpref.evaluation import playlists_experiment

    showing.run(
        lambda: playlists_experiment(table, trials=trials, tasks=task or None, seed=seed), table
    )
