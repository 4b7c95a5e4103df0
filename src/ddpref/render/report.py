"""An explanation as HTML: a page that needs no other file, or a fragment for a notebook."""

import base64
import logging
from functools import cache

import jinja2

from ddpref import media
from ddpref.errors import InputError
from ddpref.explanation import Explanation, Item
from ddpref.render import captions, plots
from ddpref.render.terminal import numeric
from ddpref.tables import Table
from ddpref.words import capital

_LINE = 118  # characters across the table of picks, which has to fit a printed page
_MOST_FOLDED = 30  # further columns, which unfold under each pick
_MOST_THUMBNAILS = 200


def page(explanation: Explanation, pool: Table | None = None) -> str:
    """The report. If `pool` holds images, the picks appear as thumbnails."""
    if pool is None or not media.has_images(pool):
        return _rendered("page.html", explanation, {})
    items = _listed(explanation)[:_MOST_THUMBNAILS]
    stand_ins = {item.why.stand_in.row for item in items if item.why and item.why.stand_in}
    sizes = dict.fromkeys(stand_ins, 96) | {item.row: 400 for item in items}
    thumbnails = {row: _thumbnail(pool, row, size) for row, size in sizes.items()}
    return _rendered("page.html", explanation, thumbnails)


def fragment(explanation: Explanation) -> str:
    return _rendered("report.html", explanation, {})


def _rendered(template: str, explanation: Explanation, thumbnails: dict[int, str]) -> str:
    items = _listed(explanation)
    columns = _columns(explanation, items)
    flush = [name for name in columns if numeric(item.cells[name] for item in items)]
    others = [name for name in explanation.columns if name not in columns][:_MOST_FOLDED]
    shown = {"columns": columns, "numeric": flush, "others": others, "thumbnails": thumbnails}
    return _templates().get_template(template).render(shown, e=explanation)


def _listed(explanation: Explanation) -> list[Item]:
    sets = explanation.sets or [explanation]
    return [item for one in sets for item in captions.listed(one, len(sets))]


def _columns(explanation: Explanation, items: list[Item]) -> list[str]:
    """The naming columns, and those of the others that fit. Long text wraps."""
    columns, room = [], _LINE
    for name in explanation.columns if items else ():
        longest = max(len(name), *(len(item.cells[name]) for item in items))
        if (size := min(longest, 32) + 2) <= room or name in explanation.naming:
            columns.append(name)
            room -= size
    return columns


@cache
def _templates() -> jinja2.Environment:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ddpref.render", "."),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    templates.globals |= {"plots": plots, "captions": captions, "capital": capital}
    return templates


def _thumbnail(pool: Table, row: int, size: int) -> str:
    try:
        picture = media.thumbnail(pool, row, size)
    except InputError as error:
        logging.getLogger("ddpref").warning("The report lacks a picture. %s", error)
        return ""
    return f"data:image/jpeg;base64,{base64.b64encode(picture).decode()}"
