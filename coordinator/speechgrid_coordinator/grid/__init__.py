"""Run plans: on a local pool or through Celery, skipping what the store has, and showing progress."""

from speechgrid_coordinator.grid.background import detach
from speechgrid_coordinator.grid.options import Options
from speechgrid_coordinator.grid.plans import Failure, Plan, Unfinished
from speechgrid_coordinator.grid.run import Finished, dry_run, run_plans

__all__ = ["Failure", "Finished", "Options", "Plan", "Unfinished", "detach", "dry_run", "run_plans"]
