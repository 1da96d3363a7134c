"""`onlstm-capsule serve`."""

import logging
import os
import re
import signal
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

import typer

from onlstm_capsule.cli import options
from onlstm_capsule.errors import InputError
from onlstm_capsule.runs.sources import short_name

logger = logging.getLogger(__name__)

TOKEN_VARIABLE = "ONLSTM_CAPSULE_TOKEN"
CORAL_VARIABLE = "ONLSTM_CAPSULE_CORAL_SECRET"


def serve(
    model: options.Model,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(envvar=TOKEN_VARIABLE, help="Require this token to score."),
    ] = None,
    queue_size: Annotated[
        int, typer.Option(min=1, help="The texts that may wait; more get a 503.")
    ] = 512,
    threshold: Annotated[
        float | None, typer.Option(help="Flag from this score up, in place of the model's own.")
    ] = None,
    attributes: Annotated[
        list[str] | None,
        typer.Option(
            "--attribute",
            metavar="NAME=LABEL",
            help="Answer Perspective's attribute or OpenAI's category with this label. Repeatable.",
        ),
    ] = None,
    feedback: Annotated[
        Path | None, typer.Option(help="Append the moderators' decisions to this .csv or .jsonl.")
    ] = None,
    coral_secret: Annotated[
        str | None,
        typer.Option(
            envvar=CORAL_VARIABLE, help="Answer Coral's external phase, signed with this."
        ),
    ] = None,
    first: options.First = None,
    neutral_label: options.NeutralLabel = None,
) -> None:
    """Score texts over HTTP, in the formats of the Hub, Perspective, OpenAI and others."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise InputError("serve needs its extra. In the checkout, run: pip install '.[serve]'")
    _check_secret("token", token, TOKEN_VARIABLE)
    _check_secret("Coral secret", coral_secret, CORAL_VARIABLE)
    options.check_share("--threshold", threshold)

    from onlstm_capsule.inference.cascade import with_first
    from onlstm_capsule.inference.classifier import Classifier
    from onlstm_capsule.serving import server
    from onlstm_capsule.serving.app import build_app
    from onlstm_capsule.serving.attributes import parse_mappings
    from onlstm_capsule.serving.feedback import Feedback

    def load() -> Classifier:
        classifier = with_first(
            Classifier.load(model, neutral_label=neutral_label), first, threshold
        )
        # The first call sets the tokenizer up, which two threads must not do at once.
        classifier.predict(["ciao"])
        return classifier

    mappings = parse_mappings(attributes or ())
    with server.listen(host, port) as listener:
        server.warn_if_open(listener.getsockname()[0], token)
        app = build_app(
            load(),
            name=short_name(model),
            token=token,
            queue_size=queue_size,
            threshold=threshold,
            attributes=mappings,
            feedback=feedback and Feedback(feedback),
            coral_secret=coral_secret,
            load=load,
            on_ready=lambda: logger.info("Serving on %s", server.address_of(listener)),
        )
        running = server.build_server(app)
        # uvicorn finishes what is in flight, then raises the signal again. That is no failure.
        signal.signal(signal.SIGTERM, running.handle_exit)
        running.run([listener])


def _check_secret(name: str, secret: str | None, variable: str) -> None:
    if secret is None and variable in os.environ:
        # The option's parser takes an empty variable for one that is not set.
        raise InputError(f"{variable} is empty. Give it a {name}, or unset it.")
    if secret is not None and not re.fullmatch("[!-~]+", secret):
        raise InputError(f"The {name} must be ASCII letters, digits or signs, without spaces.")
