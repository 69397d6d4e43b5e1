"""From a run's record and its stored scores to what the user reads."""

from speechgrid_coordinator.report.publishing import preload, publish

__all__ = ["preload", "publish"]
