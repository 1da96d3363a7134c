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
    threshold: options.Thresholds = None,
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
    log: Annotated[
        Path | None,
        typer.Option(help="Append each comment's scores, and never its text, to this file."),
    ] = None,
    rescale_toxicity: Annotated[
        bool,
        typer.Option(
            "--rescale-toxicity",
            help="Rescale TOXICITY, so that Coral's 0.8 holds what the thresholds here hold.",
        ),
    ] = False,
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
    early_reloads: list[int] = []
    if hasattr(signal, "SIGHUP"):
        # Until the server takes this signal over, it would end the process.
        signal.signal(signal.SIGHUP, lambda number, _: early_reloads.append(number))
    if not all(map(find_spec, ("fastapi", "uvicorn", "prometheus_client"))):
        raise InputError("serve needs its extra. In the checkout, run: pip install '.[serve]'")
    _check_secret("token", token, TOKEN_VARIABLE)
    _check_secret("Coral secret", coral_secret, CORAL_VARIABLE)
    if log and feedback and log.resolve() == feedback.resolve():
        raise InputError("--log and --feedback need a file each.")
    overrides = options.overrides(neutral_label, positive, threshold)

    from onlstm_capsule.inference.classifier import Classifier, load
    from onlstm_capsule.labels.attributes import parse_mappings
    from onlstm_capsule.models.resolving import resolve_with_first
    from onlstm_capsule.serving import server
    from onlstm_capsule.serving.app import build_app
    from onlstm_capsule.serving.feedback import Feedback
    from onlstm_capsule.serving.latency_probe import characters_in_time
    from onlstm_capsule.serving.score_log import ScoreLog

    folders = [name for name in (model, first) if name and Path(name).is_dir()]

    def load_anew() -> Classifier:
        # Or its name would be taken for a ready model's, or for one on the Hub.
        if gone := [name for name in folders if not Path(name).is_dir()]:
            raise InputError(f"The folder {gone[0]} is gone.")
        classifier = load(resolve_with_first(model, first), overrides, fp32=fp32)
        classifier.backend.share_cores()
        # The first call sets the tokenizer up, which two threads must not do at once.
        classifier.predict(["ciao"])
        return classifier

    def on_ready() -> None:
        logger.info("Serving on %s", server.address_of(listener))
        if early_reloads:
            signal.raise_signal(signal.SIGHUP)

    score_log = log and ScoreLog(log)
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
            name=resolve_with_first(model, first).short_name,
            token=token,
            queue_size=queue_size,
            attributes=mappings,
            feedback=feedback and Feedback(feedback),
            log=score_log,
            rescale_toxicity=rescale_toxicity,
            coral_secret=coral_secret,
            load=load_anew,
            on_ready=on_ready,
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
