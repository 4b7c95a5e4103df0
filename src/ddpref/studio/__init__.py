"""A local page on which to teach, steer and compare."""

from ddpref.studio.server import serve

__all__ = ["serve"]
