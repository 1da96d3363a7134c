"""A language model behind an OpenAI-compatible server."""

import hashlib
import json
import os
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import urlsplit

import openai

from onlstm_capsule.errors import InputError
from onlstm_capsule.labelling.policy import WrittenPolicy

KEY_VARIABLE = "OPENAI_API_KEY"
LABELLED, REFUSED, BAD = "labelled", "refused", "answered badly"
# The client waits as long as Retry-After says, and without it from half a second to eight.
RETRIES, TIMEOUT_SECONDS = 8, 180
# A content filter answers so, as does a server for which the comment is too long.
_ABOUT_ONE_COMMENT = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)


@dataclass(frozen=True)
class Answer:
    """`fault` is the server's own account of a request that it turned down, at no charge."""

    outcome: str
    flags: dict[str, bool] | None = None
    tokens: int = 0
    fault: str | None = None


class Teacher:
    def __init__(self, endpoint: str, name: str, policy: WrittenPolicy) -> None:
        _check_endpoint(endpoint)
        self.endpoint, self.name, self.policy = endpoint, name, policy
        self.client = openai.OpenAI(
            base_url=endpoint,
            # The client insists on a key, and a local server needs none.
            api_key=os.getenv(KEY_VARIABLE, "").strip() or "none",
            max_retries=RETRIES,
            timeout=TIMEOUT_SECONDS,
            # A redirect would send the comments where the user was not told.
            http_client=openai.DefaultHttpxClient(follow_redirects=False),
        )

    def question_digest(self, text: str) -> str:
        question = json.dumps([self.name, self.policy.instructions, text])
        return hashlib.sha256(question.encode()).hexdigest()

    def ask(self, text: str) -> Answer:
        """One comment to a request, so that none can sway another's label."""
        try:
            reply = self.client.chat.completions.create(
                model=self.name,
                messages=[
                    {"role": "system", "content": self.policy.instructions},
                    {"role": "user", "content": json.dumps({"comment": text}, ensure_ascii=False)},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "labels", "strict": True, "schema": self.policy.schema},
                },
            )
        except openai.APIStatusError as error:
            fault = f"status {error.status_code}, {str(error.body)[:300]!r}"
            if error.status_code in _ABOUT_ONE_COMMENT:
                return Answer(REFUSED, fault=fault)
            hint = (
                f" Check {KEY_VARIABLE}." if isinstance(error, openai.AuthenticationError) else ""
            )
            raise InputError(f"{self.endpoint} answered with {fault}.{hint}") from error
        except openai.APIError as error:
            raise InputError(f"{self.endpoint} did not answer: {error.message}") from error
        except ValueError:
            return Answer(BAD)
        return self._read(reply)

    def _read(self, reply: openai.types.chat.ChatCompletion) -> Answer:
        """The client does not check a reply's shape."""
        tokens = getattr(getattr(reply, "usage", None), "total_tokens", None) or 0
        try:
            choice = reply.choices[0]
            if choice.finish_reason == "content_filter" or choice.message.refusal:
                return Answer(REFUSED, tokens=tokens)
            flags = self.policy.flags(choice.message.content or "")
        except (AttributeError, LookupError, TypeError):
            flags = None
        return Answer(LABELLED if flags else BAD, flags, tokens)


def _check_endpoint(endpoint: str) -> None:
    try:
        parts = urlsplit(endpoint)
        is_usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_usable = False
    if not is_usable or not endpoint.isprintable():
        raise InputError("--endpoint must be an address such as http://localhost:8000/v1.")
    if parts.username or parts.password or parts.query:
        raise InputError(f"--endpoint takes no password or query. Put the key in {KEY_VARIABLE}.")
