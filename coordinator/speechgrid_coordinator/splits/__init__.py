"""Which cuts train, choose settings, adapt and are tested, with the one guard against leaks."""
