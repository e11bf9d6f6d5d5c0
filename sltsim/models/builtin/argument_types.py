"""Types of the factories' arguments, which pydantic validates when a study calls a factory."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field


def _reject_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


NonNegativeInt = Annotated[int, BeforeValidator(_reject_boolean), Field(ge=0, le=800)]
PositiveInt = Annotated[NonNegativeInt, Field(ge=1)]
FiniteFloat = Annotated[float, BeforeValidator(_reject_boolean), Field(allow_inf_nan=False)]
PositiveFloat = Annotated[FiniteFloat, Field(gt=0)]
Probability = Annotated[FiniteFloat, Field(ge=0, le=1)]
