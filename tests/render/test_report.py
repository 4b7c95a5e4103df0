from html.parser import HTMLParser

import pytest

import ddpref
from ddpref.render.report import page

MARKUP = '"><script>alert(1)</script>{{ 7 * 7 }}'


class Parsed(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.text = [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.text.append(data.strip())


def explained(text):
    pool = {"title": [text, "b", "c", "d"], text: [text, "u", "v", "u"], "x": [4, 3, 2, 1]}
    features = {text: {"quality": {"values": {text: 1}}, "diversity": 1}, "x": {"quality": "high"}}
    rules = [{"where": {text: text}, "min": 1}, {"per": text, "max": 1, "weight": 1}]
    return ddpref.select({"features": features, "rules": rules}, pool, 2).explain(
        why_not_rows=[0, 3]
    )


@pytest.mark.parametrize("render", [page, lambda explanation: explanation._repr_html_()])
def test_markup_in_cells_names_and_rules_stays_text(render):
    plain, hostile = (Parsed(render(explained(text))) for text in ("plain", MARKUP))
    shapes = [[(tag, list(attributes)) for tag, attributes in one.tags] for one in (plain, hostile)]
    assert shapes[0] == shapes[1]
    assert hostile.text.count(MARKUP) == plain.text.count("plain") - 1  # a bar's label is cut short


def test_the_page_loads_nothing():
    html = page(explained("plain"))
    assert not [tag for tag, given in Parsed(html).tags if {"src", "href"} & set(given)]
    assert "url(" not in html and "@import" not in html and "<script" not in html


def test_a_lost_image_costs_only_its_picture(tmp_path, caplog):
    image = pytest.importorskip("PIL.Image")
    image.new("RGB", (9, 9)).save(tmp_path / "a.png")
    (tmp_path / "pool.csv").write_text("file,x\na.png,2\ngone.png,1\n")
    pool = ddpref.read(tmp_path / "pool.csv")
    told = ddpref.select({"features": {"x": {"quality": "high"}}}, pool, 2).explain()
    assert [given["alt"] for tag, given in Parsed(page(told, pool)).tags if tag == "img"] == [
        "a.png"
    ]
    assert "gone.png" in caplog.text
