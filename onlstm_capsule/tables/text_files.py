"""Files of text, plain or in gzip, line by line."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import IO

from onlstm_capsule.errors import InputError
from onlstm_capsule.limits import MAX_TEXT_CHARACTERS
from onlstm_capsule.tables.rows import Row

# JSON may spell one character with twelve, and a line holds other columns too.
MAX_LINE_CHARACTERS = 50 * MAX_TEXT_CHARACTERS


@dataclass(frozen=True)
class TextFile:
    """Each iteration reads the lines anew, with their ends. `source` names it in messages."""

    path: Path
    source: str
    encoding: str
    is_gzip: bool = False

    def place(self, number: int) -> str:
        """Name a line of the file, for a message."""
        return f"{self.source}, line {number}"

    def __iter__(self) -> Iterator[str]:
        read_so_far = [0]
        with self._open(read_so_far) as stream:
            lines = iter(partial(stream.readline, MAX_LINE_CHARACTERS + 1), "")
            for number, line in enumerate(lines, start=1):
                if len(line) > MAX_LINE_CHARACTERS:
                    raise InputError(
                        f"{self.place(number)}: the line has over {MAX_LINE_CHARACTERS:,} "
                        f"characters. The limit for a text is {MAX_TEXT_CHARACTERS:,}."
                    )
                # A comment may hold them, but a crash leaves them at the very end of a file.
                if "\0" in line and (number == 1 or line.endswith("\0\0")):
                    raise InputError(
                        f"{self.place(number)}: not text in {self.encoding.upper()}, since it has "
                        "null bytes. For Excel's Unicode text, pass --encoding utf-16."
                    )
                read_so_far[0] = number
                yield line.removeprefix("\ufeff") if number == 1 else line

    def read(self, characters: int) -> str:
        """Read up to this many characters from the start."""
        with self._open([0]) as stream:
            return stream.read(characters).removeprefix("\ufeff")

    def start(self) -> str:
        """Read enough to tell the format. Bad bytes are left for the reading to report."""
        with self._open([0], errors="replace") as stream:
            return stream.read(1024).removeprefix("\ufeff")

    def has_long_first_line(self) -> bool:
        """Tell whether the first line is past the limit for one line."""
        with self._open([0]) as stream:
            return len(stream.readline(MAX_LINE_CHARACTERS + 1)) > MAX_LINE_CHARACTERS

    @contextmanager
    def _open(self, lines_read: list[int], errors: str = "strict") -> Iterator[IO[str]]:
        opener = gzip.open if self.is_gzip else open
        try:
            with opener(
                self.path, "rt", encoding=self.encoding, errors=errors, newline=""
            ) as stream:
                yield stream
        except LookupError as error:
            raise InputError(f"--encoding {self.encoding} is not a known encoding.") from error
        except UnicodeError as error:
            number = lines_read[0] + 1
            if isinstance(error, UnicodeDecodeError):
                number += error.object.count(b"\n", 0, error.start)
            raise InputError(
                f"{self.place(number)}: not {self.encoding.upper()}. Name the file's encoding "
                "with --encoding; Excel on Windows uses cp1252, or utf-16 for Unicode text."
            ) from error
        except (EOFError, gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self.source}: the gzip file is damaged or cut short.") from error

    def filled_lines(self) -> Iterator[tuple[int, str]]:
        """Yield the lines that hold something, numbered and without their ends."""
        return ((n, line.rstrip("\r\n")) for n, line in enumerate(self, start=1) if line.strip())


def read_lines(file: TextFile) -> Iterator[Row]:
    """Yield each line of a plain file as a row."""
    for number, line in file.filled_lines():
        yield Row(str(number), line, file.place(number), {"text": line})
