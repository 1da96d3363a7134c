"""What the server takes and gives."""

from collections.abc import Sequence
from typing import Annotated, Literal

from numpy.typing import NDArray
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from starlette.exceptions import HTTPException

from onlstm_capsule.inference.explanation import MarkedWord
from onlstm_capsule.limits import MAX_TEXT_CHARACTERS

MAX_REQUEST_TEXTS = 256
# Italian prose of the greatest length has about 25,000.
MAX_REQUEST_TOKENS = 30_000


def too_large() -> HTTPException:
    """Make the error for a request that is past the limits."""
    return HTTPException(
        413,
        f"A request may have at most {MAX_REQUEST_TEXTS} texts, "
        f"and {MAX_TEXT_CHARACTERS:,} characters and {MAX_REQUEST_TOKENS:,} tokens in all.",
    )


def _refuse_many(value: object) -> object:
    if isinstance(value, list | dict) and len(value) > MAX_REQUEST_TEXTS:
        raise too_large()
    return value


# Before the items are checked, since each bad one costs an error object.
few = BeforeValidator(_refuse_many)


class _Strict(BaseModel):
    """A key that we do not know is refused, since its sender expects it to do something."""

    model_config = ConfigDict(extra="forbid")
    _few_keys = model_validator(mode="before")(staticmethod(_refuse_many))


class Parameters(_Strict):
    """The options of the Hub's text classification."""

    top_k: Annotated[int, Field(strict=True, gt=0)] | None = None
    function_to_apply: Literal["softmax", "sigmoid", "none"] | None = None


class HubOptions(_Strict):
    """The Hub's clients send these. A loaded model that caches nothing meets both."""

    wait_for_model: bool = False
    use_cache: bool = False


class ClassifyRequest(_Strict):
    """A request in the Hub's format."""

    inputs: Annotated[str | list[str], few, Field(examples=["Buongiorno a tutti"])]
    parameters: Parameters | None = None
    options: HubOptions | None = None


class LabelScore(BaseModel):
    """One label with its score."""

    label: str
    score: float


def ranked(labels: Sequence[str], scores: NDArray) -> list[LabelScore]:
    """Pair labels with their scores, best first."""
    pairs = zip(labels, scores.tolist(), strict=True)
    return sorted((LabelScore(label=k, score=v) for k, v in pairs), key=lambda item: -item.score)


class ExplainRequest(_Strict):
    """The one text to explain."""

    inputs: Annotated[str, Field(examples=["Buongiorno a tutti"])]


class Explanation(BaseModel):
    """The words that drove the score of `label`, if it gets one. Offsets count code points.

    `counted` are the labels that can hold a comment, and `held_for` those of them that hold this
    one. `explanations` has the words that drove each of the latter.
    """

    label: str | None
    labels: list[str]
    counted: list[str]
    held_for: list[str]
    scores: dict[str, float]
    thresholds: dict[str, float]
    explanation: list[MarkedWord]
    explanations: dict[str, list[MarkedWord]]
    model: str
    digest: str


class Health(BaseModel):
    """The model in use, and the length of the queue."""

    status: Literal["ok"] = "ok"
    model: str
    digest: str
    labels: list[str]
    thresholds: dict[str, float]
    thresholds_from: Literal["the model", "--threshold"]
    waiting_texts: int
