"""`ddpref features` and `classes`: from folders of images and songs to tables."""

from typing import Annotated

from ddpref.cli import console
from ddpref.cli.flags.common import MAIN, OUTPUT, Output, Seed, flag
from ddpref.cli.flags.reading import Reading
from ddpref.errors import InputError


def features(
    source: str,
    /,
    *,
    output: Output = None,
    overlays: Annotated[str | None, flag(OUTPUT, "FOLDER")] = None,
    reading: Reading = Reading(),
) -> None:
    """Write a folder of images or songs as a table.

    Args:
        source: The folder, or a playlist.
        output: The table to write: .csv .tsv .xlsx .parquet .jsonl. Default: print CSV.
        overlays: Draw each image beside its pixel classes, into this folder.
    """
    from ddpref import media, tables
    from ddpref.cli import outputs

    if overlays is not None and reading.classes is None:
        raise InputError("--overlays draws pixel classes. Name a classifier with --classes.")
    planned = outputs.Outputs(source, *reading.files)
    planned.file(output, outputs.TABLES)
    planned.folder(overlays)
    table = reading.pool(source)
    if output is None or output == "-":
        console.emit(tables.dumps(table, "csv"))
    else:
        outputs.write_rows(table, output)
    if overlays is not None:
        media.write_overlays(table, reading.classes, overlays)


def classes(
    boxes: str,
    /,
    *,
    output: Annotated[str, flag(OUTPUT, "FILE", name=("--output", "-o"))],
    folder: Annotated[str | None, flag(MAIN, "FOLDER")] = None,
    check: Annotated[str | None, flag(MAIN, "TABLE")] = None,
    seed: Seed = 0,
) -> None:
    """Train a pixel classifier on boxes marked in a few images.

    Args:
        boxes: A table with the columns file, class, left, top, right and bottom.
        output: The classifier to write (.json), for --classes.
        folder: Where the images are. Default: beside the table.
        check: Boxes in other images, on which to measure its accuracy.
    """
    from ddpref.cli import outputs
    from ddpref.media import PixelClassifier

    outputs.Outputs(boxes, folder, check).named_file(output, "-o", "classes.json", [".json"])
    classifier = PixelClassifier.train(boxes, folder, seed)
    classifier.save(output)
    outputs.wrote(output)
    console.emit(f"Classes: {', '.join(classifier.classes)}.")
    if check is not None:
        console.emit(f"Pixel accuracy on {check}: {classifier.accuracy(check, folder):.3f}")
