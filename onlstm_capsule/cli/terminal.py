"""Tables on standard output, where a user's text is never read as markup."""

from rich import box
from rich.console import Console
from rich.table import Column, Table


def table(corner: str, *headers: str, title: str | None = None) -> Table:
    columns = (Column(header, justify="right", overflow="fold") for header in headers)
    first = Column(corner, overflow="fold")
    return Table(first, *columns, box=box.SIMPLE_HEAD, title=title, title_justify="left")


def show(*tables: Table) -> None:
    Console(markup=False, emoji=False, highlight=False).print(*tables)
