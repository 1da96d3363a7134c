"""The `onlstm-capsule` command. Commands import their libraries late, so that help is quick."""

import logging
import os
import sys

import typer

from onlstm_capsule.cli.audit import audit
from onlstm_capsule.cli.card import card
from onlstm_capsule.cli.compare import compare
from onlstm_capsule.cli.evaluate import evaluate
from onlstm_capsule.cli.export import export
from onlstm_capsule.cli.merge import merge
from onlstm_capsule.cli.predict import predict
from onlstm_capsule.cli.push import push
from onlstm_capsule.cli.serve import serve
from onlstm_capsule.cli.study import study
from onlstm_capsule.cli.train import train
from onlstm_capsule.errors import InputError

app = typer.Typer(
    help="Detect toxicity, hate speech and misogyny in Italian.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (train, predict, evaluate, audit, export, merge, serve, card, push, study, compare):
    app.command()(command)


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


def main(arguments: list[str] | None = None) -> None:
    logger = logging.getLogger("onlstm_capsule")
    logger.handlers = [_StandardError()]
    # Under accelerate launch, the first process speaks for all.
    logger.setLevel(logging.INFO if os.getenv("RANK", "0") == "0" else logging.ERROR)
    try:
        app(arguments, prog_name="onlstm-capsule")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
