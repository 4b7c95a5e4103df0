"""The paper's rover experiment (sections 5.1.3 and 6.3) on Curiosity's images.

    python benchmarks/rover.py DATA [--overlays FOLDER] [--draws 3]

DATA holds mars/images and mars/labels.csv. The boxes in rover_boxes.csv are model-labelled.
The three pickers are scripts that see only the labels; the learner sees only the images.
"""

import argparse
import logging
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import ddpref
from ddpref import evaluation, media

FOLDS, K = 5, 5
FOLD = {"ground": 7, "horizon": 6, "rover": 7}
PICKERS = {"ground": {"ground": 5}, "mixed": {"ground": 3, "horizon": 2}, "rover": {"rover": 5}}


def report_pixels(classifier, boxes, folder):
    for split in ("develop", "test"):
        marked = boxes.filter(split=split)
        each = (
            f"{name} {classifier.accuracy(marked.filter(pl.col('class') == name), folder):.2f}"
            for name in classifier.classes
        )
        accuracy = classifier.accuracy(marked, folder)
        print(f"Pixel accuracy, {split} boxes: {accuracy:.3f} ({', '.join(each)})")


def report_sky(images, kinds):
    views = np.isin(kinds, ["ground", "horizon"])
    for name, sign in (("sky", 1), ("bytes", -1)):
        area = roc_auc_score(kinds[views] == "horizon", sign * images[name].to_numpy()[views])
        print(f"Horizon against ground by {name}, {views.sum()} images: AUC {area:.3f}")


def draw(kinds, counts, rng):
    """Positions of so many images of each kind, at random."""
    return [
        rng.choice(np.flatnonzero(kinds == kind), n, replace=False) for kind, n in counts.items()
    ]


def run_protocol(images, kinds, features, seed):
    """Five folds of twenty images, each picker's five from each, and their evaluation."""
    rng = np.random.default_rng(seed)
    drawn = draw(kinds, {kind: FOLDS * n for kind, n in FOLD.items()}, rng)
    rows = rng.permuted(np.hstack([part.reshape(FOLDS, -1) for part in drawn]), axis=1)
    figures, preferences = {}, {}
    for picker, wanted in PICKERS.items():
        picks = [np.concatenate(draw(kinds[fold], wanted, rng)) for fold in rows]
        history = images[rows.ravel()].with_columns(
            set=np.arange(FOLDS).repeat(rows.shape[1]),
            chosen=np.concatenate([np.isin(range(rows.shape[1]), pick) for pick in picks]),
        )
        result = ddpref.evaluate(history, features=features, folds=FOLDS, alphas=True)
        selected = [kinds[rows.ravel()[test.picked]] for test in result.held_out]
        preferences[picker] = result.preferences
        figures[picker] = {
            "overlap": result.overlap.mean,
            "overlap, paper's learner": result.paper.mean,
            "chance": result.chance,
            # Two independent picks of n out of m share n² / m items on average.
            "picker against itself": sum(n * n / FOLD[kind] for kind, n in wanted.items()) / K,
            "picks of a wanted kind": np.isin(selected, list(wanted)).mean(),
            "sets with every wanted kind": np.mean([set(wanted) <= set(s) for s in selected]),
            **{
                f"overlap at alpha {a:.1f}": at["learned"].mean for a, at in result.by_alpha.items()
            },
        }
    cells = evaluation.similarity_matrix(preferences, images[rows.ravel()], k=K, seed=seed).cells
    for picker, row in cells.items():
        figures[picker] |= {f"similarity to {other}": cell.mean for other, cell in row.items()}
    return figures


def report_protocol(images, kinds, features, draws):
    lines = defaultdict(lambda: defaultdict(list))
    for seed in range(draws):
        for picker, figures in run_protocol(images, kinds, features, seed).items():
            for name, figure in figures.items():
                lines[name][picker].append(figure)
    print(f"\nFeatures: {', '.join(features or ['all'])}. Means of {draws} draws of 100 images.")
    print(f"{'':28}", *(f"{picker:>8}" for picker in PICKERS))
    for name, line in lines.items():
        print(f"{name:28}", *(f"{np.mean(line[picker]):8.2f}" for picker in PICKERS))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--overlays", type=Path, help="draw the test images' labelling here")
    parser.add_argument("--draws", type=int, default=3)
    arguments = parser.parse_args()
    logging.getLogger("ddpref").setLevel(logging.ERROR)
    folder = arguments.data / "mars" / "images"

    boxes = pl.read_csv(Path(__file__).with_name("rover_boxes.csv"))
    classifier = media.PixelClassifier.train(boxes.filter(split="train"), folder)
    report_pixels(classifier, boxes, folder)
    if arguments.overlays:
        tested = ddpref.read(boxes.filter(split="test"), folder=folder)
        media.write_overlays(tested, classifier, arguments.overlays)

    images = ddpref.read(folder, classes=classifier).cells()
    images = images.join(boxes.filter(split="train"), "file", how="anti", maintain_order="left")
    labels = dict(pl.read_csv(folder.parent / "labels.csv").select("file", "label").iter_rows())
    kinds = np.array([labels[f"images/{file}"] for file in images["file"]])
    kinds[~np.isin(kinds, ["ground", "horizon", "drill holes"])] = "rover"
    report_sky(images, kinds)
    for features in (None, classifier.classes):
        report_protocol(images, kinds, features, arguments.draws)
