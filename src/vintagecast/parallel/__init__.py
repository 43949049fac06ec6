"""Run independent tasks on this machine's cores or a Dask cluster, with the same results."""

from vintagecast.parallel.tasks import Workers, run_tasks

__all__ = ["Workers", "run_tasks"]
