"""Evaluation results as plain text and as HTML, both from the same list of sections."""

import textwrap
from collections.abc import Iterator
from functools import singledispatch
from html import escape
from itertools import combinations
from typing import NamedTuple

from ddpref.evaluation.blocks_report import MOST_SETS, BlocksReport
from ddpref.evaluation.metrics import Precision, Retrieval, Similarity
from ddpref.evaluation.playlists_report import PlaylistsReport
from ddpref.evaluation.report import Evaluation
from ddpref.evaluation.results import Estimate, Result
from ddpref.render.terminal import printable

WIDTH = 100
SWEPT = {"learned": "Learned", "paper": "The paper's learner"}


class Section(NamedTuple):
    """A paragraph, then a table whose first row is its header. Either may be empty."""

    text: str
    rows: list[list[str]] = []  # noqa: RUF012
    labels: int = 1  # how many columns hold words rather than figures


def as_text(result: Result) -> str:
    parts = []
    for section in sections(result):
        parts += [textwrap.fill(section.text, WIDTH), "\n".join(_lines(section))]
    return "\n\n".join(filter(None, parts))


def _lines(section: Section) -> Iterator[str]:
    rows = [list(map(printable, row)) for row in section.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(width) if c < section.labels else cell.rjust(width)
            for c, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        yield "  ".join(["", *cells]).rstrip()


def as_html(result: Result) -> str:
    parts = []
    for text, rows, labels in sections(result):
        parts += [f"<p>{escape(text)}</p>"] if text else []
        if rows:
            body = "".join(_html_row(row, "td", labels) for row in rows[1:])
            head = _html_row(rows[0], "th", labels)
            parts.append(f"<table><thead>{head}</thead><tbody>{body}</tbody></table>")
    return f'<div class="ddpref-evaluation">{"".join(parts)}</div>'


def _html_row(row: list[str], tag: str, labels: int) -> str:
    cells = (
        f'<{tag} style="text-align: {"left" if c < labels else "right"}">{escape(cell)}</{tag}>'
        for c, cell in enumerate(row)
    )
    return f"<tr>{''.join(cells)}</tr>"


@singledispatch
def sections(result: Result) -> Iterator[Section]:
    raise TypeError(f"{type(result).__name__} has no layout")


@sections.register
def _evaluation(result: Evaluation) -> Iterator[Section]:
    rows = [
        ["", "Overlap", "Standard error"],
        [SWEPT["learned"], *_apart(result.overlap)],
        ["Learned, depth alone", *_apart(result.depth_alone)],
        [SWEPT["paper"], *_apart(result.paper)],
        ["Chance", f"{result.chance:.2f}", ""],
    ]
    yield Section(result.verdict, rows)
    yield Section(result.protocol)
    for title, sweep in (("Alpha", result.by_alpha), ("Example sets", result.by_size)):
        if sweep:
            rows = [[f"{at:g}", *(f"{one[n]:.2f}" for n in SWEPT)] for at, one in sweep.items()]
            yield Section("", [[title, *SWEPT.values()], *rows], 0)


def _apart(estimate: Estimate) -> list[str]:
    return [f"{estimate.mean:.2f}", "" if estimate.error is None else f"{estimate.error:.2f}"]


@sections.register
def _retrieval(result: Retrieval) -> Iterator[Section]:
    rows = [
        [name, f"{value:.4f}", f"{result.by_learned[name]:.4f}"]
        for name, value in result.by_true.items()
    ]
    yield Section(
        f"The learned preference loses {result.lost:z.4f} of true value, and the two sets overlap "
        f"by {result.overlap:.0%}.",
        [["Set", "True value", "Learned value"], *rows],
    )


@sections.register
def _similarity(result: Similarity) -> Iterator[Section]:
    """Columns are numbered, and errors summed up, so that a dozen names fit a terminal."""
    rows = [
        [f"{n:>2} {name}", *(f"{cell.mean:z.2f}" for cell in row.values())]
        for n, (name, row) in enumerate(result.cells.items(), 1)
    ]
    errors = [cell.error for row in result.cells.values() for cell in row.values() if cell.error]
    yield Section(
        f"Functional similarity: the correlation of values over {result.sets:,} random sets of "
        f"{result.k}." + (f" Standard errors are at most {max(errors):.2f}." if errors else ""),
        [["", *(str(n + 1) for n in range(len(rows)))], *rows],
    )


@sections.register
def _precision(result: Precision) -> Iterator[Section]:
    rows = [[str(n), f"{value}"] for n, value in enumerate(result.values)]
    yield Section(
        "Preference precision: V as items of the best set are replaced at random.",
        [["Replaced", "V"], *rows],
        0,
    )


@sections.register
def _blocks(result: BlocksReport) -> Iterator[Section]:
    runs = [(s, task, own[s]) for s in ("auto", "dd-select") for task, own in result.runs.items()]
    learners = list(runs[0][2].by_size)
    yield Section(
        f"Blocks world. Trials: {result.trials}, each tested on {result.pools} fresh pools; ± is "
        'the standard error over trials. "kde" is the paper\'s learner with its weights pulled '
        'toward equal, and "literal" is the same with equation 16 as published.'
    )
    rows = [
        [search, task, f"{one.true_value.mean:.3f}", f"{one.random_value.mean:.3f}"]
        + [f"{one.by_size[name][20].lost:.4f}" for name in learners]
        for search, task, one in runs
    ]
    yield Section(
        "Figure 5: the value of the true set and of a random one, and the value that each learner "
        "loses after 20 example sets.",
        [["Search", "Task", "True", "Random", *learners], *rows],
        2,
    )
    rows = [
        [search, task, f"{one.agreement}"]
        + [f"{one.by_size[name][MOST_SETS].overlap}" for name in learners]
        for search, task, one in runs
    ]
    yield Section(
        f"Overlap after {MOST_SETS} example sets, beside the search's overlap with itself on "
        "shuffled rows. Chance is 0.1.",
        [["Search", "Task", "Itself", *learners], *rows],
        2,
    )
    rows = [
        [task, *(_at_best(one.by_alpha[name]) for name in learners)]
        for search, task, one in runs
        if search == "dd-select"
    ]
    yield Section("Figure 6: DD-Select's overlap at the best alpha.", [["Task", *learners], *rows])
    yield from _blocks_similarity(result, learners)


def _blocks_similarity(result: BlocksReport, learners: list[str]) -> Iterator[Section]:
    cells, names = result.similarity.cells, ["true", *learners]
    rows = [
        [f"{a}, {b}", *(f"{cells[f'{a} {name}'][f'{b} {name}']:.2f}" for name in names)]
        for a, b in combinations(result.runs, 2)
    ]
    if rows:
        yield Section("Table 3: functional similarity between tasks.", [["Tasks", *names], *rows])
    rows = [
        [task, *(f"{cells[f'{task} true'][f'{task} {name}']:.2f}" for name in learners)]
        for task in result.runs
    ]
    yield Section("Functional similarity to the true preference.", [["Task", *learners], *rows])


def _at_best(sweep: dict[float, Estimate]) -> str:
    alpha = max(sweep, key=lambda at: sweep[at].mean)
    return f"{sweep[alpha]:.2f} at {alpha:.1f}"


@sections.register
def _playlists(result: PlaylistsReport) -> Iterator[Section]:
    header = ["Task", "Chance", "choice", "Depth alone", "kde", "kde at its best alpha"]
    rows = [
        [
            task,
            f"{one.chance:.2f}",
            *(f"{estimate:.2f}" for estimate in (one.overlap, one.depth_alone, one.paper)),
            _at_best({alpha: both["paper"] for alpha, both in one.by_alpha.items()}),
        ]
        for task, one in result.evaluations.items()
    ]
    yield Section(
        f"Figure 8: overlap with held-out playlists, over {result.trials} folds, with its standard "
        'error. "kde" is the paper\'s learner.',
        [header, *rows],
    )
    rows = [
        [f"{alpha:g}", *(f"{both[name].mean:.3f}" for name in SWEPT)]
        for alpha, both in result.by_alpha.items()
    ]
    rows.append(["as learned", *(f"{result.overlap[name].mean:.3f}" for name in SWEPT)])
    yield Section("The mean over tasks.", [["Alpha", "choice", "kde"], *rows])
    for learner, similarity in result.similarity.items():
        for text, rows, _ in sections(similarity):
            yield Section(f"Table 4, by {learner}. {text}", rows)
