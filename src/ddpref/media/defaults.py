"""The preference that a folder of images has when none is given."""

from ddpref.language import Preference
from ddpref.media.medium import IMAGES, medium_of
from ddpref.tables import Table

# Shots of one scene lie within a cosine distance of about 0.25, and unrelated ones near 0.95.
_SHARP_AND_VARIED = {
    "id_column": "file",
    "features": {
        "sharpness": {"quality": "high", "range": [0, 0.8]},
        # A frame that is all but black or white shows little, however sharp.
        "contrast": {"quality": {"points": [[0.004, 0], [0.012, 1]]}},
        # The reach lies well past 0.95, or two stretches of sand would be as unlike as any images.
        "appearance": {"diversity": 1, "measure": "distinct", "reach": 1.5, "weight": 4},
    },
    "rules": [
        {"name": "no near copies", "distance": "appearance", "min": 0.3, "weight": 5},
        # A blank frame is like nothing else, and yet worse than a second shot of some scene.
        {
            "name": "no blank frames",
            "where": {"sharpness": {"between": [0.0001, 1]}},
            "min": "100%",
            "weight": 10,
        },
    ],
}


def default_preference(table: Table) -> Preference | None:
    """For images: sharp and varied, with no near copies. Other pools have no default."""
    return Preference.from_dict(_SHARP_AND_VARIED) if medium_of(table) is IMAGES else None
