"""The keys, types and defaults of study and config files."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StrictBool, model_validator

from sltsim.studies.config.field_types import (
    COORDINATE,
    ONE_OR_MORE,
    SORTED_UNIQUE,
    Argument,
    Formula,
    NonNegativeInteger,
    Number,
    PositiveNumber,
    SampleSize,
)

MethodName = Literal["ladder", "direct", "variational", "rlct"]
BATCH_SYSTEMS = ("SLURM", "PBS", "SGE", "LSF", "Moab", "OAR", "HTCondor")


class _StrictModel(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _drop_empty_keys(cls, data: Any) -> Any:
        # YAML gives None for a key whose entries are all commented out. It takes its default.
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if value is not None}
        return data


class Conjecture(_StrictModel):
    """Formulas for λ, its bounds, ν and m that are tested instead of the model's theory."""

    lam: Formula | None = Field(default=None, alias="lambda")
    lambda_min: Formula | None = None
    lambda_max: Formula | None = None
    nu: Formula | None = None
    m: Formula | None = None


class PublishedValues(_StrictModel):
    """Published (mean, standard deviation) pairs, keyed by arguments and then by criterion."""

    source: str
    replicates: Annotated[NonNegativeInteger, Field(ge=2)]
    values: dict[str, dict[Literal["G", "T", "V", "WAIC", "LOO", "DIC"], tuple[Number, Number]]]


class Study(_StrictModel):
    """A validated study file. docs/studies.md defines each key."""

    model: str | None = None
    polynomial: Formula | Annotated[list[Formula], Field(min_length=1)] | None = None
    at: dict[str, Argument] | None = None
    sweep: dict[str, Annotated[list[Argument], *ONE_OR_MORE, COORDINATE]] = {}
    arguments: dict[str, Argument] = {}
    n: Annotated[list[SampleSize], *ONE_OR_MORE, SORTED_UNIQUE] | None = None
    beta: Annotated[
        list[Annotated[PositiveNumber, Field(le=1000)]], *ONE_OR_MORE, SORTED_UNIQUE
    ] = [1.0]
    method: MethodName | Annotated[list[MethodName], Field(min_length=1), COORDINATE] = "ladder"
    precision: PositiveNumber | None = None
    replicates: Annotated[NonNegativeInteger, Field(ge=2)] | None = None
    effort: Annotated[PositiveNumber, Field(le=100)] = 1.0
    seed: NonNegativeInteger = 0
    device: Literal["auto", "cpu", "gpu"] = "auto"
    conjecture: Conjecture = Conjecture()
    tolerance: PositiveNumber | None = None
    verdicts: StrictBool = True
    snapshots: Annotated[NonNegativeInteger, Field(le=16)] = 0
    published: PublishedValues | None = None

    @model_validator(mode="before")
    @classmethod
    def _select_default_method(cls, data: Any) -> Any:
        if isinstance(data, dict) and not data.get("method"):
            is_rlct = data.get("polynomial") is not None or data.get("at") is not None
            return data | {"method": "rlct"} if is_rlct else data
        return data

    @model_validator(mode="after")
    def _validate_key_combinations(self) -> Self:
        if self.model is None and self.polynomial is None:
            raise ValueError("model: this key is required; add it, or polynomial")
        if self.model is not None and self.polynomial is not None:
            raise ValueError("polynomial: cannot be combined with model; give only one of them")
        if self.at is not None and self.methods != ["rlct"]:
            raise ValueError("at: requires method rlct, which is its default; remove method")
        if self.precision and self.replicates:
            raise ValueError("replicates: cannot be combined with precision; give only one of them")
        if self.replicates and "rlct" in self.methods:
            raise ValueError("replicates: method rlct draws no data sets; remove one of the two")
        if self.published and not self.replicates:
            raise ValueError("published: requires replicates; set it to the number of data sets")
        if self.snapshots and (self.method != "direct" and self.method != "variational"):
            raise ValueError("snapshots: requires observed data; use method direct or variational")
        for name in self.sweep.keys() & self.arguments.keys():
            raise ValueError(f"sweep: {name} is also under arguments; remove one of them")
        return self

    @property
    def methods(self) -> list[MethodName]:
        """The value of `method`, always as a list."""
        return self.method if isinstance(self.method, list) else [self.method]


class TlsConfig(_StrictModel):
    """Paths of the TLS credentials for an existing scheduler."""

    ca_file: str
    cert: str
    key: str | None = None


class ClusterConfig(_StrictModel):
    """Where tasks run: locally, in a batch queue, or on an existing Dask scheduler."""

    kind: Annotated[str, AfterValidator(str.lower)] = "local"
    jobs: Annotated[NonNegativeInteger, Field(ge=1)] = 1
    gpus: NonNegativeInteger | None = None
    options: dict[str, Any] = {}
    address: str | None = None
    scheduler_file: str | None = None
    tls: TlsConfig | None = None

    @model_validator(mode="after")
    def _validate_scheduler_keys(self) -> Self:
        kinds = ["local", *map(str.lower, BATCH_SYSTEMS)]
        if self.kind not in kinds:
            raise ValueError(f"kind: {self.kind!r} is unknown; use one of {', '.join(kinds)}")
        if sum([self.kind != "local", bool(self.address), bool(self.scheduler_file)]) > 1:
            raise ValueError("give only one of kind, address and scheduler_file")
        if self.jobs > 1 and not {"kind", "address", "scheduler_file"} & self.model_fields_set:
            raise ValueError("jobs: requires a batch system; add kind, as in 'kind: slurm'")
        return self

    @property
    def is_local(self) -> bool:
        """Whether sltsim starts the workers on the driver's machine."""
        return self.kind == "local" and not (self.address or self.scheduler_file)


class Config(_StrictModel):
    """A validated config file: the study files, the cluster and the output directory."""

    studies: Annotated[list[str], *ONE_OR_MORE] | None = None
    cluster: ClusterConfig = ClusterConfig()
    results: str = "results"
