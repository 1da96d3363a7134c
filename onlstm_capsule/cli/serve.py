"""`onlstm-capsule serve`."""

import logging
import os
import re
from importlib.util import find_spec
from typing import Annotated

import typer

from onlstm_capsule.cli import options
from onlstm_capsule.errors import InputError

logger = logging.getLogger(__name__)

TOKEN_VARIABLE = "ONLSTM_CAPSULE_TOKEN"


def serve(
    model: options.Model,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    token: Annotated[
        str | None,
        typer.Option(envvar=TOKEN_VARIABLE, help="Require this bearer token to score."),
    ] = None,
    queue_size: Annotated[
        int, typer.Option(min=1, help="The texts that may wait; more get a 503.")
    ] = 512,
    neutral_label: options.NeutralLabel = None,
) -> None:
    """Score texts over HTTP, in the Hub's format, with a page to try them on."""
    if not (find_spec("fastapi") and find_spec("uvicorn")):
        raise InputError("serve needs its extra. In the checkout, run: pip install '.[serve]'")
    if token is None and TOKEN_VARIABLE in os.environ:
        # The option's parser takes an empty variable for one that is not set.
        raise InputError(f"{TOKEN_VARIABLE} is empty. Give it a token, or unset it to need none.")
    if token is not None and not re.fullmatch("[!-~]+", token):
        raise InputError("The token must be ASCII letters, digits or signs, without spaces.")

    from onlstm_capsule.serving import server
    from onlstm_capsule.serving.app import build_app

    with server.listen(host, port) as listener:
        server.warn_if_open(listener.getsockname()[0], token)

        from onlstm_capsule.inference.classifier import Classifier

        classifier = Classifier.load(model, neutral_label=neutral_label)
        # The first call sets the tokenizer up, which two threads must not do at once.
        classifier.predict(["ciao"])
        logger.info("Serving on %s", server.address_of(listener))
        server.build_server(build_app(classifier, token, queue_size)).run([listener])
