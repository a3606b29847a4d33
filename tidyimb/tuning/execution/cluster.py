"""Sending a run's rows to each worker of a Dask cluster once."""

import pickle
from collections.abc import Sequence
from importlib import import_module
from typing import Any, cast
from uuid import uuid4

from tidyimb.tuning.execution.folds import Fold


class Shipment:
    """Keeps the latest folds on the workers until it is closed.

    They go as a worker plugin. Unlike scattered data, that also reaches a worker that starts later, and Dask never
    drops a copy of it.
    """

    def __init__(self) -> None:
        self._client: Any = None
        self._folds: Sequence[Fold] = ()
        self._name = ""

    def send(self, client: Any, folds: Sequence[Fold]) -> str:
        """The name by which `received_folds` finds them."""
        if client is not self._client or folds is not self._folds:
            self.close()
            self._client, self._folds, self._name = client, folds, f"tidyimb-{uuid4().hex}"
            plugin = import_module("distributed").WorkerPlugin()
            plugin.folds = import_module("cloudpickle").dumps(folds)
            client.register_plugin(plugin, name=self._name)
        return self._name

    def close(self) -> None:
        client, self._client, self._folds = self._client, None, ()
        if client is not None and client.status == "running":
            client.unregister_worker_plugin(self._name)


def received_folds(name: str) -> Sequence[Fold]:
    """On a worker, whose first task unpickles them. Its own thread must not be held up by the imports."""
    plugin = import_module("distributed").get_worker().plugins[name]
    if isinstance(plugin.folds, bytes):
        plugin.folds = pickle.loads(plugin.folds)
    return cast(Sequence[Fold], plugin.folds)
