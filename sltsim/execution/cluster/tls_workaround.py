"""Keep an error on one TLS socket from breaking the other TLS sockets of its thread.

On Python 3.15.1, a failed write leaves an entry in OpenSSL's thread-local error queue, and the next
read that would block on any other socket raises that error (compare CPython issue 148594). Dask
then closes a healthy connection. This module is also a Dask preload module.
"""

import socket
import ssl
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache, wraps
from typing import Any


@cache
def apply_tls_workaround() -> None:
    """Patch `ssl.SSLSocket` in this process, if `detect_stale_errors` finds the fault."""
    if detect_stale_errors():
        for name in ("read", "write", "send", "do_handshake"):
            setattr(ssl.SSLSocket, name, _clear_errors_on_failure(getattr(ssl.SSLSocket, name)))


def dask_setup(_server: object) -> None:
    """Apply the workaround in a Dask process that names this module in ``--preload``."""
    apply_tls_workaround()


def detect_stale_errors() -> bool:
    """Return whether a failed write on one TLS socket makes a read on another one fail."""
    with ExitStack() as stack:
        stack.callback(_clear_error_queue)
        healthy_socket, _ = _connect_socket_pair(stack)
        broken_socket, peer_socket = _connect_socket_pair(stack)
        with suppress(ssl.SSLWantReadError):  # reading session tickets would clear the queue
            healthy_socket.read(1)
        peer_socket.close()
        with suppress(OSError):
            broken_socket.send(b"probe")
        try:
            healthy_socket.read(1)
        except ssl.SSLWantReadError:
            return False
        except OSError:
            pass
        return True


def _connect_socket_pair(stack: ExitStack) -> list[ssl.SSLSocket]:
    """Connect two non-blocking sockets of this process. A pre-shared key needs no certificate."""
    key = bytes(32)
    client_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    client_context.check_hostname = False
    client_context.set_psk_client_callback(lambda _hint: ("probe", key))
    server_context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    server_context.set_psk_server_callback(lambda _identity: key)
    tls_sockets = []
    for context, raw_socket in zip(
        (client_context, server_context), socket.socketpair(), strict=True
    ):
        raw_socket.setblocking(False)
        tls_socket = context.wrap_socket(
            raw_socket, server_side=context is server_context, do_handshake_on_connect=False
        )
        tls_sockets.append(stack.enter_context(tls_socket))
    for tls_socket in 3 * tls_sockets:  # a handshake takes at most three round trips
        with suppress(ssl.SSLWantReadError):
            tls_socket.do_handshake()
    return tls_sockets


def _clear_errors_on_failure(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call_method(*args: Any, **kwargs: Any) -> Any:
        try:
            return method(*args, **kwargs)
        except ssl.SSLWantReadError, ssl.SSLWantWriteError:  # frequent, and they queue no error
            raise
        except OSError:
            _clear_error_queue()
            raise

    return call_method


def _clear_error_queue() -> None:
    """Call ERR_clear_error, which `ssl` exposes only as a side effect of this failure."""
    with suppress(ssl.SSLError):
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).set_ciphers("invalid")
