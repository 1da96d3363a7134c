"""Files of text, line by line: plain lines and JSONL."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path

from onlstm_capsule.errors import InputError
from onlstm_capsule.limits import MAX_TEXT_CHARACTERS
from onlstm_capsule.tables.columns import Columns, ReadOptions, find_columns
from onlstm_capsule.tables.rows import Row, typed_row

# JSON may spell one character with twelve, and a line holds other columns too.
MAX_LINE_CHARACTERS = 50 * MAX_TEXT_CHARACTERS


@dataclass(frozen=True)
class TextFile:
    """Each iteration reads the lines anew, with their ends. `source` names it in messages."""

    path: Path
    source: str
    encoding: str

    def place(self, number: int) -> str:
        return f"{self.source}, line {number}"

    def __iter__(self) -> Iterator[str]:
        number = 0
        try:
            with self.path.open(encoding=self.encoding, newline="") as stream:
                lines = iter(partial(stream.readline, MAX_LINE_CHARACTERS + 1), "")
                for number, line in enumerate(lines, start=1):
                    if len(line) > MAX_LINE_CHARACTERS:
                        raise InputError(
                            f"{self.place(number)}: the line has over {MAX_LINE_CHARACTERS:,} "
                            f"characters. The limit for a text is {MAX_TEXT_CHARACTERS:,}."
                        )
                    yield line.removeprefix("\ufeff") if number == 1 else line
        except LookupError as error:
            raise InputError(f"--encoding {self.encoding} is not a known encoding.") from error
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                number += error.object.count(b"\n", 0, error.start)
            raise InputError(
                f"{self.place(number + 1)}: not {self.encoding.upper()}. Name the file's encoding "
                "with --encoding; Excel on Windows uses cp1252, or utf-16 for Unicode text."
            ) from error

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        """The lines that hold something, numbered and without their ends."""
        return ((n, line.rstrip("\r\n")) for n, line in enumerate(self, start=1) if line.strip())


def read_lines(file: TextFile) -> Iterator[Row]:
    for number, line in file.filled_lines():
        yield Row(str(number), line, file.place(number), {"text": line})


def read_json_lines(file: TextFile, options: ReadOptions) -> Iterator[Row]:
    @lru_cache(maxsize=64)
    def columns_of(names: tuple[str, ...]) -> Columns:
        return find_columns(names, options, place)

    for position, (number, line) in enumerate(file.filled_lines(), start=1):
        place = file.place(number)
        try:
            record = json.loads(line, parse_constant=lambda _: None)
        except (ValueError, RecursionError) as error:
            cause = getattr(error, "msg", "too large or too deep")
            raise InputError(f"{place}: not one JSON object on a line ({cause}).") from error
        if not isinstance(record, dict):
            raise InputError(f'{place}: expected an object such as {{"id": 1, "text": "..."}}.')
        row = typed_row(record, columns_of(tuple(record)), position, place)
        try:
            json.dumps(record, ensure_ascii=False).encode()
        except UnicodeEncodeError as error:
            raise InputError(f"{place}: a column is not valid Unicode.") from error
        yield row
