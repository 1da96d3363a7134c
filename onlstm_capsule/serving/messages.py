"""What the server takes and gives."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field, field_validator
from starlette.exceptions import HTTPException

from onlstm_capsule.inference.explanation import MarkedWord
from onlstm_capsule.limits import MAX_TEXT_CHARACTERS

MAX_REQUEST_TEXTS = 256


def too_large() -> HTTPException:
    return HTTPException(
        413,
        f"A request may have at most {MAX_REQUEST_TEXTS} texts, "
        f"and {MAX_TEXT_CHARACTERS:,} characters in all.",
    )


class Parameters(BaseModel):
    top_k: Annotated[int, Field(strict=True, gt=0)] | None = None
    function_to_apply: Literal["softmax", "sigmoid", "none"] | None = None


class ClassifyRequest(BaseModel):
    inputs: Annotated[str | list[str], Field(examples=["Buongiorno a tutti"])]
    parameters: Parameters | None = None

    @field_validator("inputs", mode="before")
    @classmethod
    def _refuse_a_long_list(cls, inputs: object) -> object:
        """Before its items are checked, since each bad one costs an error object."""
        if isinstance(inputs, list) and len(inputs) > MAX_REQUEST_TEXTS:
            raise too_large()
        return inputs


class LabelScore(BaseModel):
    label: str
    score: float


class ExplainRequest(BaseModel):
    inputs: Annotated[str, Field(examples=["Buongiorno a tutti"])]


class Explanation(BaseModel):
    """The words that drove the score of `label`, if it gets one. Offsets count code points."""

    label: str | None
    scores: dict[str, float]
    explanation: list[MarkedWord]


class Health(BaseModel):
    status: Literal["ok"] = "ok"
    labels: list[str]
    waiting_texts: int


class Failure(BaseModel):
    error: str
