"""Reading what a teacher's server sent back, which may be no answer at all."""

import json
import re
from dataclasses import dataclass

from onlstm_capsule.labelling.policy import WrittenPolicy

LABELLED, REFUSED, FILTERED = "labelled", "refused", "blocked by a filter"
BAD, FAILED = "answered badly", "failed"
OUTCOMES = (LABELLED, REFUSED, BAD, FILTERED, FAILED)
_FENCED = re.compile(r"```(?:json)?(.*?)```", re.DOTALL | re.IGNORECASE)


@dataclass(frozen=True)
class Answer:
    """One request's outcome. With a `fault`, which says what went wrong, it is asked again."""

    outcome: str
    flags: dict[str, bool] | None = None
    tokens: int = 0
    fault: str | None = None


def read_answer(body: str, policy: WrittenPolicy) -> Answer:
    """Read the body of a reply with the status 200."""
    try:
        reply = json.loads(body)
        choice, tokens = (
            reply["choices"][0],
            int((reply.get("usage") or {}).get("total_tokens") or 0),
        )
        ending, message = str(choice.get("finish_reason")), choice.get("message") or {}
        content = (
            message.get("content") or message.get("reasoning_content") or message.get("reasoning")
        )
    except (ValueError, RecursionError, LookupError, TypeError, AttributeError):
        return Answer(FAILED, fault=f"status 200, {shown(body)}")
    if ending.startswith("content_filter"):
        return Answer(FILTERED, tokens=tokens)
    if message.get("refusal"):
        return Answer(REFUSED, tokens=tokens)
    if flags := policy.flags(_final_part(str(content or ""))):
        return Answer(LABELLED, flags, tokens)
    cause = (
        "ran to the limit of tokens" if ending == "length" else "does not follow the JSON schema"
    )
    return Answer(BAD, None, tokens, f"an answer that {cause}, {shown(str(content or ''))}")


def shown(body: str) -> str:
    """Give the start of a server's words, safe to print."""
    return repr(" ".join(body.split())[:300])


def _final_part(content: str) -> str:
    """A server that ignores the schema lets the model think aloud, or fence its JSON."""
    answer = content.rpartition("</think>")[2]
    fenced = [] if "<think>" in answer else _FENCED.findall(answer)
    return fenced[-1] if fenced else answer
