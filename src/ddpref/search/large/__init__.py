"""Large pools: passes that score every row, and keep a working set of the best."""
