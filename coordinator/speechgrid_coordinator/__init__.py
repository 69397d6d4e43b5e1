"""Turns experiment files into jobs, and their results into tables."""
