"""Folders of images and songs, and playlists, as tables."""

from ddpref.media.classes import PixelClassifier
from ddpref.media.defaults import default_preference
from ddpref.media.outputs import EXPORTS, copy_files, export, has_images, thumbnail, write_overlays
from ddpref.media.playlists import cut

__all__ = [
    "EXPORTS",
    "PixelClassifier",
    "copy_files",
    "cut",
    "default_preference",
    "export",
    "has_images",
    "thumbnail",
    "write_overlays",
]
