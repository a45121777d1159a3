"""Sends joblib's work to a Dask cluster."""

import logging
import warnings
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager

import joblib

from lipfold.core.errors import InputError

PATIENCE = 10  # Seconds to wait for the scheduler, and for its first worker.


@contextmanager
def on_cluster(address: str | None) -> Iterator[None]:
    """Within the block, clips and folds run on the workers of this scheduler; with None, on this machine."""
    if address is None:
        yield
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("a scheduler needs Dask: install lipfold with its extra `cluster`") from None
    # It would log a traceback for each failure that is put into words below.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=PATIENCE)
    except (OSError, ValueError) as error:
        raise InputError(f"{address}: no Dask scheduler answers there ({error})") from None
    with client, warnings.catch_warnings():
        try:
            client.wait_for_workers(1, timeout=PATIENCE)
        except TimeoutError:
            raise InputError(f"{address}: the scheduler has no workers") from None
        # A fold travels with its mouths. Scattered instead, they would be lost with their worker.
        warnings.filterwarnings("ignore", "Sending large graph")
        try:
            with joblib.parallel_config(backend=_dask_backend()):
                yield
        except CancelledError:
            raise InputError(
                f"{address}: the scheduler went away; run again to resume from the cache"
            ) from None
        except KilledWorker:
            raise InputError(f"{address}: one task killed several workers; they may lack memory") from None


def _dask_backend() -> object:
    from joblib._dask import DaskDistributedBackend

    class Remote(DaskDistributedBackend):
        def effective_n_jobs(self, n_jobs: int) -> int:
            # Told of a single worker thread, joblib would silently do all the work on this machine.
            return max(super().effective_n_jobs(n_jobs), 2)

    return Remote()
