"""A language model behind an OpenAI-compatible server."""

import hashlib
import json
import os
import re
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

import openai

from onlstm_capsule.errors import InputError
from onlstm_capsule.labelling.answers import FILTERED, REFUSED, Answer, read_answer, shown
from onlstm_capsule.labelling.policy import WrittenPolicy

KEY_VARIABLE = "OPENAI_API_KEY"
# The client waits as long as Retry-After says, and without it from half a second to eight.
RETRIES, TIMEOUT_SECONDS = 8, 180
# Room for a model that reasons first. Without a limit, vLLM may write spaces for minutes.
MOST_TOKENS = 4096
# A content filter answers so, as does a server for which the comment is too long.
_ABOUT_ONE_COMMENT = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE)
_ABOUT_THE_KEY = re.compile(r"api[ _-]?key", re.IGNORECASE)
_NO_QUOTA = "insufficient_quota"


class Teacher:
    """Asks a language model for one comment's labels at a time."""

    def __init__(
        self, endpoint: str, name: str, policy: WrittenPolicy, concurrency: int = 1
    ) -> None:
        _check_endpoint(endpoint)
        self.endpoint, self.name, self.policy = endpoint, name, policy
        self.settings: dict[str, Any] = {"temperature": 0, "max_tokens": MOST_TOKENS}
        self.key = os.getenv(KEY_VARIABLE, "").strip()
        self.client = openai.OpenAI(
            base_url=endpoint,
            # The client insists on a key, and a local server needs none.
            api_key=self.key or "none",
            max_retries=RETRIES,
            # Ollama answers one request at a time, so each may wait for all the others.
            timeout=openai.Timeout(TIMEOUT_SECONDS * concurrency, connect=TIMEOUT_SECONDS),
            # A redirect would send the comments where the user was not told.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, event_hooks={"response": [_give_up_without_quota]}
            ),
        )

    def question_digest(self, text: str) -> str:
        """Name the question about a comment, so that its answer can be kept without the text."""
        question = json.dumps([self.name, self.policy.instructions, text])
        return hashlib.sha256(question.encode()).hexdigest()

    def ask(self, text: str) -> Answer:
        """Ask about one comment. It has a request to itself, so that it can sway no other."""
        settings = self.settings
        try:
            reply = self.client.chat.completions.with_raw_response.create(
                model=self.name,
                messages=[
                    {"role": "system", "content": self.policy.instructions},
                    {"role": "user", "content": json.dumps({"comment": text}, ensure_ascii=False)},
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "labels", "strict": True, "schema": self.policy.schema},
                },
                **settings,
            )
        except openai.APIStatusError as error:
            body = self._without_key(error.response.text)
            is_refused = error.status_code in (HTTPStatus.BAD_REQUEST, 422)
            if is_refused and (accepted := _without_refused(settings, body)) != settings:
                self.settings = accepted
                return self.ask(text)
            return self._turned_down(error.status_code, body)
        except openai.APIError as error:
            raise InputError(f"{self.endpoint} did not answer: {error.message}") from error
        return read_answer(self._without_key(reply.text), self.policy)

    def _without_key(self, body: str) -> str:
        # A local server takes any key, and a short one may be a part of a label.
        return body.replace(self.key, "[key]") if len(self.key) > 12 else body

    def _turned_down(self, status: int, body: str) -> Answer:
        fault = f"status {status}, {shown(body)}"
        if status == HTTPStatus.UNAUTHORIZED or _ABOUT_THE_KEY.search(body):
            raise InputError(f"{self.endpoint} answered with {fault}. Check {KEY_VARIABLE}.")
        if status in _ABOUT_ONE_COMMENT:
            return Answer(FILTERED if "content_filter" in body else REFUSED, fault=fault)
        hint = " Its quota is used up." if _NO_QUOTA in body else ""
        raise InputError(f"{self.endpoint} answered with {fault}.{hint}")


def _without_refused(settings: dict[str, Any], complaint: str) -> dict[str, Any]:
    """OpenAI's reasoning models take no temperature, and have another name for the limit."""
    kept = {name: value for name, value in settings.items() if name not in complaint}
    if "max_tokens" in settings and "max_completion_tokens" in complaint:
        kept.pop("max_tokens", None)
        kept["max_completion_tokens"] = MOST_TOKENS
    return kept


def _give_up_without_quota(response: Any) -> None:
    """The client obeys this header, and would otherwise wait for a quota that does not return."""
    if (
        response.status_code == HTTPStatus.TOO_MANY_REQUESTS
        and _NO_QUOTA.encode() in response.read()
    ):
        response.headers["x-should-retry"] = "false"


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
