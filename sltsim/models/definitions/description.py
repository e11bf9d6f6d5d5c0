"""The `repr` of the public model classes."""

from sltsim.models.interfaces import Potential


def format_model(class_name: str, model: Potential, *details: str) -> str:
    """Return text such as `<Loss: A[2×3], b; dimension 7; 6 residuals; largest_n 1e+24>`."""
    parameters = ", ".join(
        f"{name}[{'×'.join(map(str, parameter.shape))}]" if parameter.shape else name
        for name, parameter in model.prior.parameters.items()
    )
    parts = parameters, f"dimension {model.prior.dimension}", *details
    return f"<{class_name}: {'; '.join(parts)}; largest_n {model.largest_n:.0e}>"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
