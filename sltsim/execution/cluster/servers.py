"""Dask servers whose only listener requires the run's key.

A scheduler or worker runs any code that it receives, and other users can reach loopback ports. So
every cluster uses mutual TLS with a key generated for the run. Dask's HTTP servers cannot
authenticate clients and have no option that disables them, so these subclasses omit them.
"""

from collections.abc import Mapping
from typing import Any

from distributed import Nanny, Scheduler, Security, Worker

from sltsim.errors import InputError
from sltsim.execution.cluster.devices import assign_device
from sltsim.execution.cluster.tls_workaround import apply_tls_workaround

_TLS_OPTION_VALUES = {"security": {"true"}, "protocol": {"tls", "tls://"}}


def create_security(options: Mapping[str, Any]) -> Security:
    """Generate the key and the certificate of one run.

    Parameters
    ----------
    options : mapping
        The `options` of the cluster config.

    Raises
    ------
    InputError
        If `options` disables TLS.
    """
    for name, allowed_values in _TLS_OPTION_VALUES.items():
        if name in options and str(options[name]).lower() not in allowed_values:
            raise InputError(
                f"cluster.options.{name}: remove this option; clusters that sltsim starts always "
                "use TLS with a generated key"
            )
    return Security.temporary()


class _PrivateServerMixin:
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        apply_tls_workaround()
        super().__init__(*args, **kwargs)

    def start_http_server(self, *args: Any, **kwargs: Any) -> None:
        """Start no HTTP server."""


class PrivateScheduler(_PrivateServerMixin, Scheduler):
    """A Dask scheduler without an HTTP server."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs | {"dashboard": False, "dashboard_address": None})


class PrivateWorker(_PrivateServerMixin, Worker):
    """A Dask worker without an HTTP server, whose process sees at most one GPU."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if resources := assign_device(kwargs.get("name")):
            kwargs["resources"] = (kwargs.get("resources") or {}) | resources
        super().__init__(*args, **kwargs | {"dashboard": False})


class PrivateNanny(_PrivateServerMixin, Nanny):
    """A Dask nanny that starts a `PrivateWorker`."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs | {"worker_class": PrivateWorker})
