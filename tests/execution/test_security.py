"""Every listener of a run rejects clients without the run's key, and TLS connections are stable."""

import socket
import ssl
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest
from distributed import Security

from tests.processes import (
    TASK_COUNT,
    assert_run_succeeds,
    count_cached_tasks,
    list_process_trees,
    start_cluster_run,
    wait_until,
    write_cluster_config,
)


def assert_listeners_require_key(processes):
    addresses = []
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            connections = process.net_connections()
            addresses += [item.laddr for item in connections if item.status == psutil.CONN_LISTEN]
    assert len(addresses) >= 3  # the scheduler, a nanny and a worker
    anonymous_context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    other_key_context = Security.temporary().get_connection_args("client")["ssl_context"]
    for address in addresses:
        assert address.ip.startswith("127.")
        with socket.create_connection(address, timeout=20) as connection:
            connection.sendall(b"GET /health HTTP/1.0\r\n\r\n")
            with suppress(ConnectionResetError):
                assert connection.recv(1) in (b"", b"\x15")  # closed, or a TLS alert
        for context in (anonymous_context, other_key_context):
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
            with (
                socket.create_connection(address, timeout=20) as connection,
                pytest.raises(ssl.SSLError, match=r"CERTIFICATE_REQUIRED|UNKNOWN_CA|DECRYPT_ERROR"),
                context.wrap_socket(connection) as tls_connection,
            ):
                tls_connection.recv(1)


def test_local_listeners_require_the_key(tmp_path, expected_cube):
    write_cluster_config(tmp_path, {"options": {"n_workers": 1}})
    with start_cluster_run(tmp_path) as process:
        wait_until(lambda: count_cached_tasks(tmp_path))
        assert_listeners_require_key(list_process_trees(process.pid))
        assert_run_succeeds(process, tmp_path, expected_cube)


@pytest.mark.slow
def test_batch_listeners_require_the_key_and_a_killed_job_is_replaced(
    tmp_path, mock_queue, expected_cube
):
    mock_queue.install_running_slurm()
    options = {"cores": 1, "memory": "2GB", "interface": "lo"}
    write_cluster_config(tmp_path, {"kind": "slurm", "options": options})
    with start_cluster_run(tmp_path) as process:
        wait_until(lambda: count_cached_tasks(tmp_path))
        assert_listeners_require_key(list_process_trees(process.pid, *mock_queue.list_job_ids()))
        mock_queue.kill_jobs()
        assert count_cached_tasks(tmp_path) < TASK_COUNT
        assert_run_succeeds(process, tmp_path, expected_cube)
    assert mock_queue.count_submissions() == 2
    assert not list(tmp_path.glob("results/**/keys/*"))


def test_tls_workaround_is_applied_only_for_the_fault_and_removes_it():
    program = """
import ssl
from sltsim.execution.cluster.tls_workaround import apply_tls_workaround, detect_stale_errors

had_fault, original_read = detect_stale_errors(), ssl.SSLSocket.read
apply_tls_workaround()
assert (ssl.SSLSocket.read is not original_read) == had_fault
assert not detect_stale_errors()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
