"""What an adapter's `adapter.json` holds."""

from typing import Any

from pydantic import BaseModel

ADAPTER_FORMAT = 1


class Base(BaseModel):
    """A Hub id with its commit, or a folder with a digest of its weights."""

    name: str
    revision: str | None = None
    weights_digest: str | None = None


class AdapterRecord(BaseModel):
    """`config` is the merged model's. Merging divides the last layer by `temperature`."""

    format: int = ADAPTER_FORMAT
    base: Base
    licence: str | None
    rank: int
    alpha: float
    max_length: int
    temperature: float = 1.0
    weights_digest: str
    config: dict[str, Any]
