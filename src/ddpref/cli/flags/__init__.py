"""The flags that commands share, in groups, and how their values are read."""
