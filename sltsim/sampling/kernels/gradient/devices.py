"""The JAX device on which the gradient kernel runs."""

from contextlib import AbstractContextManager

import jax

from sltsim.errors import RunError


def use_device(name: str) -> AbstractContextManager[None]:
    """Return a context in which JAX computes on this process's first "cpu" or "gpu" device."""
    try:
        return jax.default_device(jax.devices(name)[0])
    except RuntimeError as error:
        raise RunError(
            f"device: JAX finds no {name.upper()} in this process ({error}); a GPU needs "
            "sltsim[cuda] and an NVIDIA driver that supports it; otherwise set device: cpu"
        ) from None
