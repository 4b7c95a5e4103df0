"""Several sets at once, for `split`."""
