"""What an adapter's `adapter.json` and an ensemble's `ensemble.json` hold."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

ADAPTER_FORMAT = 1
ENSEMBLE_FORMAT = 1
MAX_MEMBERS = 20


class Base(BaseModel):
    """A Hub id with its commit, or a folder with a digest of its weights."""

    name: str
    revision: str | None = None
    weights_digest: str | None = None


class AdapterRecord(BaseModel):
    """What `adapter.json` holds.

    `config` is the merged model's. Merging divides the last layer by `temperature`.
    """

    format: int = ADAPTER_FORMAT
    base: Base
    licence: str | None
    rank: int
    alpha: float
    max_length: int
    temperature: float = 1.0
    weights_digest: str
    config: dict[str, Any]


class Blend(BaseModel):
    """How an ensemble turns its members' logits into labels.

    Without `thresholds`, it has those of its last member. `margin` is how far under every
    threshold, in log-odds, the first member must put a window to spare the others.
    """

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    thresholds: dict[str, Annotated[float, Field(ge=0, le=1)]] | None = None
    temperature: Annotated[float, Field(gt=0)] = 1.0
    margin: Annotated[float, Field(ge=0, le=100)] | None = None


class EnsembleRecord(Blend):
    """An ensemble's file. A member is a folder below it, or anything else that MODEL can be."""

    format: Literal[1] = 1
    members: Annotated[list[str], Field(min_length=2, max_length=MAX_MEMBERS)]
