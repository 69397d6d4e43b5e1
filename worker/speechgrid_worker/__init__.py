"""Runs jobs: the handlers, and the numerics behind them."""
