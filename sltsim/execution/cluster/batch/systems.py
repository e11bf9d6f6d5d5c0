"""The differences between batch systems, and the commands that submit, list and cancel jobs."""

import getpass
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

from dask_jobqueue import htcondor, lsf, moab, oar, pbs, sge, slurm
from dask_jobqueue.core import Job

from sltsim.errors import RunError

_COMMAND_TIMEOUT_SECONDS = 60


class BatchSystem(NamedTuple):
    """One value of the config key `kind`.

    Attributes
    ----------
    job_class : type
        The dask-jobqueue class that generates job scripts.
    list_command : str
        Lists the jobs of ``{user}``.
    active_job_pattern : str
        Captures the ID in each line of that list whose job is pending or running.
    walltime_units : tuple of str
        The units (d, h, m, s) of a walltime with one, two, ... fields.
    has_private_scripts : bool
        Whether only the owner and administrators can read a submitted script.
    listing_delay_seconds : float
        The longest time that a submitted job may take to appear in the list.
    """

    job_class: type[Job]
    list_command: str
    active_job_pattern: str = r"^ *(\d+)"
    walltime_units: tuple[str, ...] = ("s", "ms", "hms", "dhms")
    has_private_scripts: bool = False
    listing_delay_seconds: float = 5


BATCH_SYSTEMS = {
    "slurm": BatchSystem(
        slurm.SLURMJob,
        "squeue --noheader --all --user={user} --format=%i",
        walltime_units=("m", "ms", "hms"),
        has_private_scripts=True,
    ),
    "pbs": BatchSystem(
        pbs.PBSJob, "qstat -u {user}", r"^(\d+)\b(?!.* [CF] )", has_private_scripts=True
    ),
    "sge": BatchSystem(sge.SGEJob, "qstat -u {user}", r"^ *(\d+)\b(?!.* E\w*qw )"),
    "lsf": BatchSystem(lsf.LSFJob, "bjobs -w", walltime_units=("m", "hm")),
    "moab": BatchSystem(
        moab.MoabJob, "showq -w user={user}", r"^(?:[A-Za-z]\w*\.)?(\d+)", listing_delay_seconds=120
    ),
    "oar": BatchSystem(oar.OARJob, "oarstat -u {user}", walltime_units=("h", "hm", "hms")),
    "htcondor": BatchSystem(
        htcondor.HTCondorJob, "condor_q -af:j JobStatus", r"^(\d+\.\d+) +[1267]\b", ()
    ),
}


def submit_job(job: Job, script_path: Path) -> str:
    """Submit `job`, whose script is written to `script_path` if needed, and return its ID.

    Raises
    ------
    RunError
        If the submit command fails or prints no job ID. The message includes its output.
    """
    command, script = shlex.split(str(job.submit_command)), job.job_script()
    standard_input = ""
    if isinstance(job, oar.OARJob):  # oarsub takes options and a command line
        directives = re.findall(r"^#OAR (.*)", script, flags=re.MULTILINE)
        command += [*shlex.split(" ".join(directives)), re.sub(r"(?m)^#.*\n", "", script)]
    elif isinstance(job, lsf.LSFJob) and job.use_stdin:
        standard_input = script
    else:
        script_path.write_text(script, encoding="utf-8")
        command.append(str(script_path))
    output = _run_command(command, standard_input)
    try:
        return job._job_id_from_submit_output(output)
    except ValueError:
        raise RunError(f"{command[0]} printed no job ID: {output}") from None


def list_active_jobs(system: BatchSystem, job: Job) -> set[str]:
    """Return the IDs of the user's pending and running jobs in the queue of `job`.

    Raises
    ------
    RunError
        If the list command fails.
    """
    command = [word.format(user=getpass.getuser()) for word in system.list_command.split()]
    command += shlex.split(str(job.cancel_command))[1:]  # such as HTCondor's -name and -pool
    try:
        output = _run_command(command)
    except RunError as error:
        if "No unfinished job found" not in str(error):  # LSF reports an empty list as an error
            raise
        return set()
    return set(re.findall(system.active_job_pattern, output, flags=re.MULTILINE))


def cancel_jobs(job: Job, job_ids: list[str]) -> None:
    """Cancel `job_ids` in the queue of `job`.

    Raises
    ------
    RunError
        If the cancel command fails, as some do for a job that has ended.
    """
    _run_command([*shlex.split(str(job.cancel_command)), *job_ids])


def _run_command(command: list[str], standard_input: str = "") -> str:
    try:
        process = subprocess.run(
            command,
            input=standard_input,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_COMMAND_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise RunError(f"{command[0]} timed out after {_COMMAND_TIMEOUT_SECONDS} s") from None
    except OSError as error:
        raise RunError(f"cannot run {command[0]}: {error.strerror}") from None
    if process.returncode:
        output = f"{process.stderr} {process.stdout}"
        raise RunError(f"{command[0]} exited with status {process.returncode}: {output}")
    return process.stdout
