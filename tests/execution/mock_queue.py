"""Shell scripts that replace the commands of each batch system."""

import os
import signal
from contextlib import suppress

# For each kind: the submit command, its output for job 71, the list and the cancel command.
COMMANDS = {
    "slurm": ("sbatch", "Submitted batch job 71", "squeue", "scancel"),
    "pbs": ("qsub", "71.server", "qstat", "qdel"),
    "sge": ("qsub", 'Your job 71 ("dask-worker") has been submitted', "qstat", "qdel"),
    "lsf": ("bsub", "Job <71> is submitted to queue <normal>.", "bjobs", "bkill"),
    "moab": ("msub", "Moab.71", "showq", "canceljob"),
    "oar": ("oarsub", "OAR_JOB_ID=71", "oarstat", "oardel"),
    "htcondor": ("condor_submit", "1 job(s) submitted to cluster 71.", "condor_q", "condor_rm"),
}
_RECORD_SUBMISSION = """
printf '%s\\n' "$@" > "$QUEUE/arguments"
if [ $# = 0 ]; then cat; elif [ -f "$1" ]; then cat "$1"; else echo "$*"; fi > "$QUEUE/script"
echo >> "$QUEUE/submissions"
"""


class MockQueue:
    def __init__(self, directory):
        self.directory = directory
        directory.mkdir()

    def install_commands(self, kind, on_submit=None, on_list=":"):
        """Install commands that record their input. By default, they accept a job and drop it."""
        submit_command, submit_output, list_command, cancel_command = COMMANDS[kind]
        on_submit = on_submit or f"echo '{submit_output}'"
        self._write_command(submit_command, _RECORD_SUBMISSION + on_submit)
        self._write_command(list_command, on_list)
        self._write_command(cancel_command, 'echo "$@" >> "$QUEUE/cancelled"')

    def install_running_slurm(self):
        """Install Slurm commands that run each script. A job's ID is its process group's ID."""
        self.install_commands(
            "slurm",
            on_submit="""
            cp "$1" "$QUEUE/job-$$"
            set -m
            bash "$QUEUE/job-$$" > /dev/null 2>&1 &
            echo $! | tee -a "$QUEUE/job_ids"
            """,
            on_list="""
            for id in $(cat "$QUEUE/job_ids"); do
                if kill -0 $id 2> /dev/null; then echo $id; fi
            done
            """,
        )

    def read_file(self, name):
        path = self.directory / name
        return path.read_text() if path.exists() else ""

    def list_job_ids(self):
        return [int(word) for word in self.read_file("job_ids").split()]

    def count_submissions(self):
        return len(self.read_file("submissions"))

    def kill_jobs(self):
        for job_id in self.list_job_ids():
            with suppress(ProcessLookupError):
                os.killpg(job_id, signal.SIGKILL)

    def _write_command(self, name, body):
        path = self.directory / name
        path.write_text(f"#!/bin/bash\nQUEUE='{self.directory}'\n{body}\n")
        path.chmod(0o755)
