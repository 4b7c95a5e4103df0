"""`auto` on rows that are all at hand: greedy steps, swaps and prices."""
