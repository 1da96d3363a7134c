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
    positive: options.Positive = None,
    first: options.First = None,
    fp32: options.Fp32 = False,
    neutral_label: options.NeutralLabel = None,
) -> None:
    """Score texts over HTTP, in the formats of the Hub, Perspective, OpenAI and others."""
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise InputError("serve needs its extra. In the checkout, run: pip install '.[serve]'")
    _check_secret("token", token, TOKEN_VARIABLE)
    _check_secret("Coral secret", coral_secret, CORAL_VARIABLE)
    overrides = options.overrides(neutral_label, positive, threshold)

    from onlstm_capsule.inference.cascade import with_first
    from onlstm_capsule.inference.classifier import Classifier, load
    from onlstm_capsule.labels.attributes import parse_mappings
    from onlstm_capsule.models.resolving import resolve
    from onlstm_capsule.serving import server
    from onlstm_capsule.serving.app import build_app
    from onlstm_capsule.serving.feedback import Feedback
    from onlstm_capsule.serving.pace import characters_in_time

    def load_anew() -> Classifier:
        ahead = resolve(first) if first else None
        classifier = with_first(load(resolve(model), overrides, fp32=fp32), ahead, fp32)
        classifier.share_cores()
        # The first call sets the tokenizer up, which two threads must not do at once.
        classifier.predict(["ciao"])
        return classifier

    mappings = parse_mappings(attributes or ())
    with server.listen(host, port) as listener:
        server.warn_if_open(listener.getsockname()[0], token)
        logger.info(
            "Within Coral's 800 ms, and with nothing else waiting, this machine scores a comment "
            "of about %s characters.",
            f"{characters_in_time(classifier := load_anew()):,}",
        )
        app = build_app(
            classifier,
            name=resolve(model).short_name,
            token=token,
            queue_size=queue_size,
            attributes=mappings,
            feedback=feedback and Feedback(feedback),
            coral_secret=coral_secret,
            load=load_anew,
            on_ready=lambda: logger.info("Serving on %s", server.address_of(listener)),
        )
        # Or a reload could never free it.
        del classifier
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
