"""What `select` and `split` share: from their flags to the arguments of the library's verb."""

import logging
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from ddpref.checks import as_alpha
from ddpref.cli.flags.picking import Like, Picking, Results
from ddpref.cli.flags.reading import Learning
from ddpref.cli.flags.rules import Rules
from ddpref.cli.named_items import NamedItems, positions
from ddpref.cli.outputs import Outputs, check_rows
from ddpref.columns import kind_of
from ddpref.errors import InputError, needs_extra
from ddpref.language import Preference
from ddpref.selection import Selection
from ddpref.selection.arguments import as_preference
from ddpref.tables import Table

log = logging.getLogger("ddpref")


class Inputs(NamedTuple):
    preference: Preference | None
    pool: Table
    named: NamedItems
    arguments: dict[str, Any]  # those that both verbs take
    declared: list[str]  # the columns that --kind names

    def as_used_by(self, selection: Selection) -> Inputs:
        """A history that is its own pool gives way to the items in it, and their column of ids."""
        pool = selection.outcome.problem.pool
        named = NamedItems(pool.table, pool.ids.stated, self.named.reading)
        return self._replace(pool=pool.table, named=named)


def read_inputs(
    source: str,
    flags: Picking,
    rules: Rules,
    suffixes: Sequence[str],
    more_inputs: Sequence[str] = (),
) -> Inputs:
    """Check the flags and the outputs, and then read the inputs. -o may have the `suffixes`."""
    like, wanted, items, results = flags.like, flags.wanted, flags.items, flags.results
    learning, reading, alpha = flags.learning, flags.reading, as_alpha(flags.alpha)
    if like.like and wanted.pref is not None:
        raise InputError("Give --pref or --like, not both: each sets the whole preference.")
    if not like.like and (like != Like() or learning != Learning()):
        raise InputError("The options for examples, such as --features and --cut, need --like.")
    files = (source, wanted.pref, *like.like, *items.include, *items.exclude, *more_inputs)
    outputs = _checked(results, suffixes, Outputs(*files, *reading.files))
    saved, pool = wanted.saved(), reading.pool(source)
    stated = None if saved is None else as_preference(saved, pool)
    check_rows(pool, results.output, results.copy_to)
    preference = wanted.added_to(stated, pool)
    if not like.like:  # the learner logs the kinds of its own features
        tell_kinds(preference, pool)
    examples = learning.sets(like.like, pool, reading) if like.like else []
    outputs.protect_items(pool, *examples)
    named = NamedItems(pool, reading.id_column or (stated.id_column if stated else None), reading)
    for option, values in (("--together", rules.together), ("--apart", rules.apart)):
        for given in values:
            named.check(given, option)
    arguments: dict[str, Any] = {
        "alpha": alpha,
        "rules": rules.parsed(pool),
        "include": named.named(items.include),
        "exclude": named.excluded(items.exclude),
        "include_rows": positions(items.include_rows, "--include-rows") or None,
        "exclude_rows": positions(items.exclude_rows, "--exclude-rows") or None,
        "id_column": reading.id_column,
        "copies": items.copies,
    }
    if order := flags.ordering.order(pool):
        arguments["order"] = preference.order.plus(order) if preference else order
    if examples:
        arguments["like"], arguments["keep_examples"] = examples, like.keep_examples or None
        arguments["learning"] = learning.arguments(pool, reading) | {"method": like.learner}
    return Inputs(preference, pool, named, arguments, [*map(pool.find, reading.kinds)])


def _checked(results: Results, suffixes: Sequence[str], outputs: Outputs) -> Outputs:
    if results.json and results.rows_format:
        raise InputError("--json prints the rows itself. Leave out --format and '-o -'.")
    outputs.file(results.output, suffixes)
    outputs.report(results.report)
    outputs.named_file(results.save, "--save", "taste.toml")
    outputs.folder(results.copy_to, empty=True)
    return outputs


def tell_kinds(preference: Preference | None, pool: Table) -> None:
    """A column of numbers may have been read as a category, so say how each feature was."""
    kinds = defaultdict(list)
    for name, feature in preference.features.items() if preference else ():
        if pool.has(name) or feature.stated_kind:
            kinds[kind_of(name, feature, pool)].append(name)
    if kinds:
        told = (f"{', '.join(names)} ({kind})" for kind, names in kinds.items())
        log.info("Features: %s.", "; ".join(told))


@contextmanager
def cluster(address: str | None) -> Iterator[Any]:
    if address is None:
        yield None
        return
    with needs_extra("dask", "--scheduler"):
        from distributed import Client
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot reach a Dask scheduler at {address!r} ({error}). `dask scheduler` starts one "
            "and prints its address."
        ) from None
    with client:
        if not client.nthreads():
            log.warning("The cluster has no workers yet. Waiting for one.")
        yield client
