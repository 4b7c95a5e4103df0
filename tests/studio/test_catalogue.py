import numpy as np
import pytest

import ddpref

POOL = {
    "title": ["Zoë (live)", "apple", "Émile", "Zebra.*", None],
    "size": ["10", "9", "", "100", "-1"],
}


@pytest.fixture
def found(studio):
    def found(words="", sort=None, descending=False, page=0, pool=POOL):
        opened = studio(pool)
        answer = opened.ask(
            "rows", words=words, sort=sort, descending=descending, page=page, facts=[]
        )
        return [item["row"] for item in answer["items"]]

    return found


@pytest.mark.parametrize(
    ("words", "rows"),
    [("zoe", [0]), ("LIVE zoë", [0]), ("z", [0, 3]), (".*", [3]), ("(", [0]), ("zoe apple", [])],
)
def test_a_search_takes_words_literally_in_any_case_or_accent(found, words, rows):
    assert found(words) == rows


@pytest.mark.parametrize(
    ("words", "rows"),
    [("don't", [0, 1]), ("DON’T", [0, 1]), ("mo", [2]), ("mø", [2]), ("strasse lodz", [3]),
     ("中", [4]), ("run", [0]), ("spotify", []), ("spotify:track:xRun2", [1])],
)  # fmt: skip
def test_a_search_finds_what_a_plain_keyboard_types_and_no_part_of_an_address(found, words, rows):
    titles = ["Don’t Run", "Don't Stop", "MØ", "Straße Łódź", "中", "钟"]
    pool = {"uri": [f"spotify:track:xRun{n}" for n in range(1, 7)], "title": titles}
    assert found(words, pool=pool) == rows


def test_numbers_sort_as_numbers_and_blanks_come_last(found):
    assert found(sort="size") == [4, 1, 0, 3, 2]
    assert found(sort="size", descending=True) == [3, 0, 1, 4, 2]
    assert found(sort="title") == [1, 2, 3, 0, 4]
    assert found("z", sort="size", descending=True) == [3, 0]


def test_pages_cover_the_pool_once(found):
    pool = {"x": np.arange(150) % 7}
    rows = [row for page in range(3) for row in found(sort="x", page=page, pool=pool)]
    assert rows == np.argsort(pool["x"], kind="stable").tolist()
    assert found(page=99, pool=pool) == list(range(120, 150))


@pytest.mark.parametrize(
    ("pool", "words"), [({"v": np.eye(3)}, "only vectors"), ({"x": []}, "no rows")]
)
def test_a_pool_with_nothing_to_show_is_refused(studio, pool, words):
    with pytest.raises(ddpref.InputError, match=words):
        studio(pool)


def test_a_batch_is_twenty_different_rows_or_the_whole_of_a_small_pool(studio, songs):
    assert len(set(studio(songs).ask("pick_from", source="batch")["batch"])) == 20
    assert sorted(studio(POOL).ask("pick_from", source="batch")["batch"]) == [0, 1, 2, 3, 4]


def test_an_item_is_shown_by_its_whole_name(studio):
    people = {
        "first_name": ["Ann", "Bo", "Cy"],
        "last_name": ["Lee", "Ek", "Ott"],
        "age": [3, 4, 5],
    }
    (item,) = studio(people).ask("items", rows=[1], facts=["age"])
    assert (item["title"], item["facts"]) == ("Bo Ek", [["age", "4"]])
