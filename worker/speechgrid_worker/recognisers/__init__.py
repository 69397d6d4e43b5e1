"""Recognisers: each learns from labelled clips, and scores a vocabulary for unlabelled ones."""

from speechgrid_worker.systems.recogniser import Recogniser

__all__ = ["Recogniser"]
