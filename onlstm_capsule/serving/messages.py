"""What the server takes and gives."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from onlstm_capsule.inference.explanation import MarkedWord


class Parameters(BaseModel):
    top_k: Annotated[int, Field(strict=True, gt=0)] | None = None
    function_to_apply: Literal["softmax", "sigmoid", "none"] | None = None


class ClassifyRequest(BaseModel):
    inputs: Annotated[str | list[str], Field(examples=["Buongiorno a tutti"])]
    parameters: Parameters | None = None


class LabelScore(BaseModel):
    label: str
    score: float


class ExplainRequest(BaseModel):
    inputs: Annotated[str, Field(examples=["Buongiorno a tutti"])]


class Explanation(BaseModel):
    """The words that drove the score of `label`, the top one. Offsets count code points."""

    label: str
    scores: dict[str, float]
    explanation: list[MarkedWord]


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    labels: list[str]
    waiting_texts: int


class Failure(BaseModel):
    error: str
