"""Markdown tables, and the places in a page that hold them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

NOT_RUN = "not run"

Cells = Sequence[str]


def span(interval: tuple[float, float], sign: str = "") -> str:
    return " to ".join(f"{end:{sign}.3f}" for end in interval)


def table(header: Cells, rows: Iterable[Cells]) -> str:
    """A column with nothing in it is left out."""
    columns = [column for column in zip(header, *rows, strict=True) if any(column[1:])]
    lines = ["| " + " | ".join(cells) + " |" for cells in zip(*columns, strict=True)]
    return "\n".join([lines[0], "|---" * len(columns) + "|", *lines[1:]])


def with_tables(page: Path, tables: Mapping[str, str]) -> str:
    return re.sub(
        r"(<!-- table: (\w+) -->\n).*?(<!-- end -->)",
        lambda found: f"{found[1]}{tables[found[2]]}\n{found[3]}",
        page.read_text(encoding="utf-8"),
        flags=re.DOTALL,
    )
