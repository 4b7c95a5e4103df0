"""Explanations as text, plots and pages. Nothing here computes a result."""
