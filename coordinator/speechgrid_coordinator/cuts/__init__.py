"""A corpus as plans see it: shards of cuts in the store, and a summary of each."""
