"""Tables on standard output, where a user's text is never read as markup or as a command."""

import re
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

if TYPE_CHECKING:
    from onlstm_capsule.scoring.contrast import Contrast


class _PlainTable(Table):
    def add_row(self, *cells: Any, **style: Any) -> None:
        super().add_row(*map(printable, cells), **style)


def table(corner: str, *headers: str, title: str | None = None) -> Table:
    """Start a table for the terminal, with these headings."""
    columns = (Column(printable(header), justify="right", overflow="fold") for header in headers)
    first = Column(printable(corner), overflow="fold")
    return _PlainTable(
        first, *columns, box=box.SIMPLE_HEAD, title=title and printable(title), title_justify="left"
    )


def contrast_table(contrast: "Contrast", corner: str, ours: str, theirs: str) -> Table:
    """Lay two models' figures side by side, with their difference."""
    result = table(corner, ours, theirs, "difference", "95% interval")
    for name, figure in (("AUC", contrast.auc), ("Verdict F1", contrast.macro_f1)):
        if figure:
            interval = "{:+.3f} to {:+.3f}".format(*figure.interval)
            result.add_row(
                name,
                f"{figure.ours:.4f}",
                f"{figure.theirs:.4f}",
                f"{figure.difference:+.4f}",
                interval,
            )
    return result


def printable(text: str) -> str:
    """Spell out the control characters that a terminal would obey, but for line breaks."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda found: ascii(found[0])[1:-1], text)


def show(*tables: Table) -> None:
    """Print tables, reading nothing in them as markup."""
    Console(markup=False, emoji=False, highlight=False).print(*tables)
