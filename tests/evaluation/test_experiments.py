import json
import sys

import numpy as np
import polars as pl
import pytest
from PIL import Image

import ddpref
from ddpref import evaluation
from ddpref.render.figures import save_figures


def playlists():
    """Two tastes, for slow songs and for fast ones. In the test split they change places."""
    rng, parts = np.random.default_rng(0), []
    for task, sign in (("slow", 1), ("$fast_$", -1)):
        for split, number in (("train", 0), ("train", 1), ("test", 0)):
            tempo = rng.uniform(60, 180, 30)
            ranks = (tempo * (sign if split == "train" else -sign)).argsort().argsort()
            songs = pl.DataFrame({"chosen": ranks < 6, "tempo": tempo, "energy": rng.random(30)})
            parts.append(songs.with_columns(task=pl.lit(task), split=pl.lit(split), set=number))
    return pl.concat(parts)


@pytest.fixture(scope="module")
def blocks():
    return evaluation.blocks_experiment(trials=1, tasks=["Mosaic"], pools=3)


@pytest.fixture(scope="module")
def music():
    return evaluation.playlists_experiment(playlists(), trials=2)


def test_blocks_figures_agree_with_the_paper_and_each_other(blocks):
    for runs in blocks.runs["mosaic"].values():
        assert runs.true_value.mean == pytest.approx(0.945, abs=0.02)
        for name in ("choice", "kde"):
            outcome = runs.by_size[name][40]
            assert outcome.value.mean + outcome.lost.mean == pytest.approx(runs.true_value.mean)
            assert outcome.value.mean > runs.random_value.mean + 0.05
            assert outcome.overlap.mean > 0.5
    published = blocks.runs["mosaic"]["dd-select"]
    assert published.by_alpha["kde"][0.5] == published.by_size["kde"][40].overlap


def test_the_true_curve_is_table_1s(blocks):
    sides = blocks.curves["mosaic"]["true"]["sides"]
    assert sides.quality == pytest.approx([(20 - v) / 17 for v in sides.values], abs=1e-4)
    assert sides.weight == 0.6


def test_playlists_are_evaluated_task_by_task_on_the_training_split(music):
    assert [len(one.held_out) for one in music.evaluations.values()] == [2, 2]
    assert music.overlap["learned"].mean > 0.45
    slow = music.curves["slow"]["kde"]["tempo"].quality
    assert slow[10] > slow[-10]


def test_each_learners_folds_are_compared_over_the_training_songs(music):
    songs = playlists().filter(split="train")
    for learner, field in (("choice", "preferences"), ("kde", "paper_preferences")):
        folds = {task: getattr(one, field) for task, one in music.evaluations.items()}
        assert music.similarity[learner] == evaluation.similarity_matrix(folds, songs, 6)


@pytest.mark.parametrize(
    ("name", "word", "count"), [("blocks", "literal", 3), ("music", "slow", 4)]
)
def test_reports_print_and_plot(request, tmp_path, name, word, count):
    report = request.getfixturevalue(name)
    assert word in json.dumps(report.to_dict(), allow_nan=False)
    assert word in str(report)
    assert word in report._repr_html_()
    paths = save_figures(report, tmp_path / "new")
    assert sorted(paths) == sorted((tmp_path / "new").iterdir())
    assert len(paths) == count
    for path in paths:
        with Image.open(path) as image:
            assert np.asarray(image.convert("L")).std() > 10


def test_an_evaluation_is_plotted_with_the_sweeps_that_it_has(music, tmp_path):
    paths = save_figures(music.evaluations["slow"], tmp_path)
    assert [path.name for path in paths] == ["overlap.png", "overlap-by-alpha.png"]


def test_plots_name_their_extra(music, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ddpref.InputError, match=r"\[plots\]"):
        save_figures(music, tmp_path)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: evaluation.blocks_experiment(tasks=["towr"]), "Did you mean 'tower'"),
        (lambda: evaluation.blocks_experiment(trials=0), "trials must be"),
        (lambda: evaluation.playlists_experiment(playlists().drop("task")), "no column 'task'"),
        (lambda: evaluation.playlists_experiment(playlists().filter(split="test")), "no row"),
        (lambda: evaluation.playlists_experiment(playlists().filter("chosen")), "Task '.fast"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ddpref.InputError, match=message):
        call()
