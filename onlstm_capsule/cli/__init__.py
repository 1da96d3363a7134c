"""The `onlstm-capsule` command. Commands import their libraries late, so that help is quick."""

import logging
import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from importlib import metadata
from importlib.util import find_spec
from typing import Annotated

import typer

from onlstm_capsule.cli.adapt import adapt
from onlstm_capsule.cli.audit import audit
from onlstm_capsule.cli.card import card
from onlstm_capsule.cli.compare import compare
from onlstm_capsule.cli.corpora import corpora
from onlstm_capsule.cli.evaluate import evaluate
from onlstm_capsule.cli.export import export
from onlstm_capsule.cli.label import label
from onlstm_capsule.cli.merge import merge
from onlstm_capsule.cli.predict import predict
from onlstm_capsule.cli.push import push
from onlstm_capsule.cli.review import review
from onlstm_capsule.cli.serve import serve
from onlstm_capsule.cli.study import study
from onlstm_capsule.cli.train import train
from onlstm_capsule.cores import let_idle_threads_sleep
from onlstm_capsule.errors import InputError

app = typer.Typer(
    help="Detect toxicity, hate speech and misogyny in Italian.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
COMMANDS: dict[str, tuple[Callable[..., None], ...]] = {
    "Score comments": (predict, serve),
    "Learn your site's policy": (label, review, adapt),
    "Measure a model": (evaluate, audit),
    "Train and compare models": (corpora, train, study, compare),
    "Export and publish a model": (export, merge, card, push),
}
for job, commands in COMMANDS.items():
    for command in commands:
        app.command(rich_help_panel=job)(command)


@app.callback(invoke_without_command=True)
def _options(
    version: Annotated[bool, typer.Option("--version", help="Show the version and exit.")] = False,
) -> None:
    if version:
        print(f"onlstm-capsule {metadata.version('onlstm-capsule')}")
        raise typer.Exit


class _StandardError(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        print(prefix + record.getMessage(), file=sys.stderr)


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """By default these end the process at once, and its temporary copies of comments stay."""

    def stop(number: int, _: object) -> None:
        sys.exit(128 + number)

    numbers = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
    with ExitStack() as restore:
        for number in numbers if threading.current_thread() is threading.main_thread() else ():
            # Under nohup, SIGHUP is ignored, and stays so.
            if signal.getsignal(number) == signal.SIG_DFL:
                restore.callback(signal.signal, number, signal.signal(number, stop))
        yield


def main(arguments: list[str] | None = None) -> None:
    """Run the command line, and turn bad input into a message and exit status 2."""
    logger = logging.getLogger("onlstm_capsule")
    logger.handlers = [_StandardError()]
    # Under accelerate launch, the first process speaks for all.
    logger.setLevel(logging.INFO if os.getenv("RANK", "0") == "0" else logging.ERROR)
    let_idle_threads_sleep()
    try:
        with _unwinding_on_signals():
            app(arguments, prog_name="onlstm-capsule")
    except (InputError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except ModuleNotFoundError as error:
        if find_spec("torch"):
            raise
        print(
            f"Error: this needs {error.name}, which the slim install lacks. Give an export as "
            "MODEL, or in the checkout, run: pip install .",
            file=sys.stderr,
        )
        sys.exit(2)
