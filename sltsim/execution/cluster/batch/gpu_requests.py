"""Request GPUs in the syntax of each batch system."""

import re
from collections.abc import Mapping
from typing import Any

from sltsim.errors import InputError

# Such as --gres=gpu:a100:2, -G 2, ngpus=2, -l gpu=2 or -gpu num=2, but not a queue named gpu.
_USER_REQUEST = re.compile(r"(?i:gpu\w*[=:])|--gpus|(^|\s)-gpu\b")
_SLURM_SHORT_REQUEST = re.compile(r"(^|\s)-G|--gres[= ]\S*gpu")


def build_gpu_request(
    kind: str, gpu_count: int, job_options: Mapping[str, Any], user_resource_spec: str | None
) -> dict[str, Any]:
    """Return the changes to `job_options` that request `gpu_count` GPUs for each job.

    There are none if the user's directives already request GPUs.

    Raises
    ------
    InputError
        If `kind` has no standard request, or it would conflict with the user's own resources.
    """
    directives = job_options["job_extra_directives"]
    if kind == "htcondor":
        is_requested = any(re.fullmatch("(?i)request_?gpus", name) for name in directives)
        request = {} if is_requested else {"request_gpus": gpu_count}
        return {"job_extra_directives": {**directives, **request}}
    text = " ".join([*directives, user_resource_spec or ""])
    if _USER_REQUEST.search(text) or (kind == "slurm" and _SLURM_SHORT_REQUEST.search(text)):
        return {}
    if kind == "slurm" and "--gres" not in text.replace("--gres-flags", ""):
        return {"job_extra_directives": [*directives, f"--gres=gpu:{gpu_count}"]}
    if kind == "lsf":
        return {"job_extra_directives": [*directives, f'-gpu "num={gpu_count}"']}
    if kind == "pbs" and not user_resource_spec:
        return {"resource_spec": f"{job_options['resource_spec']}:ngpus={gpu_count}"}
    if kind == "moab" and not user_resource_spec:
        return {"resource_spec": job_options["resource_spec"].replace(",", f":gpus={gpu_count},")}
    cause = {
        "sge": "kind sge has no standard request for GPUs",
        "oar": "kind oar has no standard request for GPUs",
        "slurm": "your --gres directive has no gpu entry",
    }.get(kind, "your resource_spec requests no GPU")
    raise InputError(
        f"cluster.gpus: {cause}; add your site's request for {gpu_count} to "
        "options.job_extra_directives or options.resource_spec"
    )
