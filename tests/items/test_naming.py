import pytest

import ddpref
from ddpref.tables.naming import labels, naming, texts


@pytest.mark.parametrize(
    ("headers", "title", "maker"),
    [
        ("Album Artist,Album Name,Artist Name(s),Track Name", ["Track Name"], "Artist Name(s)"),
        ("artistName,trackName", ["trackName"], "artistName"),
        ("meta_album_artist_name,meta_track_name", ["meta_track_name"], "meta_album_artist_name"),
        ("Name,Composer,Artist", ["Name"], "Artist"),
        ("Original Title,Title,Directors", ["Title"], "Directors"),
        ("Artist URI,Artist Genres,Song", ["Song"], None),
        ("web_name,Surname,First Name", ["First Name", "Surname"], None),
        ("team_name,player_name", ["player_name"], None),
        ("artist,album", [], None),
    ],
)
def test_the_title_and_the_maker_are_told_by_their_headers(headers, title, maker):
    table = ddpref.read({name: ["ant", "bee", "cat"] for name in headers.split(",")})
    assert naming(table) == (tuple(title), maker)


def test_a_title_that_many_rows_share_names_nobody():
    staff = {"Title": ["Mr", "Ms"] * 5, "Name": list("abcdefghij")}
    assert naming(ddpref.read(staff)).title == ("Name",)


def test_long_times_in_milliseconds_are_shown_as_a_clock():
    table = ddpref.read({"Duration (ms)": [237_400, None], "Latency (ms)": [12, 15_000]})
    assert texts(table, "Duration (ms)") == ["3:57", ""]
    assert texts(table, "Latency (ms)") == ["12", "15000"]


def test_a_timestamp_is_shown_to_the_minute():
    stamps = ["2025-01-06T19:52:51Z", "2025-01-06T19:52:51.25+05:30", "2025-01-06", None]
    shown = ["2025-01-06 19:52", "2025-01-06 19:52+05:30", "2025-01-06", ""]
    assert texts(ddpref.read({"added": stamps}), "added") == shown


def test_a_row_is_named_by_a_field_and_not_by_the_object_that_holds_it():
    table = ddpref.read([{"track": {"name": name}} for name in ("Jolene", "Randy")])
    assert labels(table, [1]) == ["Randy"]


def test_the_id_names_a_row_better_than_another_code():
    table = ddpref.read({"household": ["H1", "H2", "H3"], "id": ["s1", "s2", "s3"]})
    assert labels(table, [1]) == ["s2"]
