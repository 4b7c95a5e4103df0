"""Folders of images and songs, and playlists, as tables."""

from typing import Any

from ddpref import tables
from ddpref.language import Preference
from ddpref.tables import Table


def read(source: Any, **options: Any) -> Table:
    """Any pool or example set as a table."""
    return tables.read(source, **options)


def default_preference(table: Table) -> Preference | None:
    """The preference that a pool has when none is given."""
    return None
