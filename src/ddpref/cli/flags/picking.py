"""The flags of the commands that pick: which items, how to search, and what to put out."""

from typing import Annotated, Literal

from ddpref.cli.flags.common import (
    EXAMPLES,
    ITEMS,
    OUTPUT,
    PREFERENCE,
    SEARCH,
    Alpha,
    Json,
    Learner,
    Output,
    Report,
    Scheduler,
    flag,
    flag_group,
)
from ddpref.cli.flags.order import Ordering
from ddpref.cli.flags.preference import Wanted
from ddpref.cli.flags.reading import Learning, Reading

Method = Literal["auto", "greedy", "dd-select", "lookahead", "exhaustive"]
Named = Annotated[tuple[str, ...], flag(ITEMS, "IDS|FILE")]
Positions = Annotated[tuple[str, ...], flag(ITEMS, "ROWS")]


@flag_group
class Like:
    """Example sets to learn from.

    Args:
        like: An example set to learn from. Repeat it for more.
        learner: How --like learns.
        keep_examples: Let --like pick the examples' own rows too.
    """

    like: Annotated[tuple[str, ...], flag(PREFERENCE, "FILE")] = ()
    learner: Annotated[Learner, flag(EXAMPLES, "NAME")] = "auto"
    keep_examples: Annotated[bool, flag(EXAMPLES)] = False


@flag_group
class Items:
    """Items to hold in, or to leave out.

    Args:
        include: Items that must be picked: ids, names, or a file of earlier picks.
        exclude: Items that must not be.
        include_rows: The same by position, counting data rows from 0.
        exclude_rows: The same by position.
        copies: Treat copies of an item, such as two editions of a song, as different items.
    """

    include: Named = ()
    exclude: Named = ()
    include_rows: Positions = ()
    exclude_rows: Positions = ()
    copies: Annotated[bool, flag(ITEMS)] = False


@flag_group
class Questions:
    """What to ask of a set once it is picked.

    Args:
        replace: Swap these picks for their best stand-ins.
        replace_rows: The same by position.
        stand_ins: List the best stand-ins for these picks.
        stand_ins_rows: The same by position.
        why_not: Say why these items were not picked.
        why_not_rows: The same by position.
        alternatives: Also print this many other good sets.
    """

    replace: Named = ()
    replace_rows: Positions = ()
    stand_ins: Named = ()
    stand_ins_rows: Positions = ()
    why_not: Named = ()
    why_not_rows: Positions = ()
    alternatives: Annotated[int, flag(OUTPUT, "N")] = 0


@flag_group
class Search:
    """How to search.

    Args:
        method: The search. All but "auto" are the paper's.
        seed: Breaks ties. Default: 0.
        fresh: Pick a good set that differs from run to run, and repeats for a --seed.
    """

    method: Annotated[Method, flag(SEARCH, "NAME")] = "auto"
    seed: Annotated[int | None, flag(SEARCH, "N")] = None
    fresh: Annotated[bool, flag(SEARCH)] = False
    scheduler: Scheduler = None


@flag_group
class Results:
    """Where the picks go.

    Args:
        output: Write the picks as a table, a list of ids (.txt), a playlist or a contact sheet.
        format: Print the picks' whole rows in this format.
        explain: Say why these items, and how good the result is.
        save: Write the whole preference, with its rules and order, as a file for --pref.
        copy_to: Copy the picked images or songs into a new folder.
    """

    output: Output = None
    json: Json = False
    format: Annotated[Literal["csv", "tsv", "jsonl"] | None, flag(OUTPUT, "NAME")] = None
    explain: Annotated[bool, flag(OUTPUT)] = False
    report: Report = None
    save: Annotated[str | None, flag(OUTPUT, "FILE")] = None
    copy_to: Annotated[str | None, flag(OUTPUT, "FOLDER")] = None

    @property
    def explained(self) -> bool:
        return self.explain or self.report is not None

    @property
    def file(self) -> str | None:
        return None if self.output == "-" else self.output

    @property
    def rows_format(self) -> str | None:
        """The format in which whole rows go to standard output, if they do."""
        return self.format or ("csv" if self.output == "-" else None)


@flag_group
class Picking:
    """The groups that `select` and `split` both take."""

    alpha: Alpha = None
    like: Like = Like()
    wanted: Wanted = Wanted()
    ordering: Ordering = Ordering()
    items: Items = Items()
    results: Results = Results()
    learning: Learning = Learning()
    reading: Reading = Reading()
