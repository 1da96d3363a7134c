"""Making a workbook easy for a moderator to read and to fill in."""

import io
from collections.abc import Sequence
from pathlib import Path

import openpyxl
from openpyxl.styles import Alignment, Font
from openpyxl.worksheet.datavalidation import DataValidation

INSTRUCTIONS = (
    "In the label column, pick what is wrong with each comment, or the first choice if nothing is. "
    "You may type a label of your own, or several with | between them. Leave it empty if unsure."
)
_WIDEST, _NARROWEST = 80, 14


def dress_sheet(path: Path, choices: Sequence[str]) -> None:
    """Make a workbook easy to fill in, with wide cells and a list of labels.

    The instructions end the header's row, so that the comments still start in the second.
    """
    book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()))
    sheet = book.worksheets[0]
    for header, *cells in sheet.columns:
        longest = max(len(str(cell.value or "")) for cell in (header, *cells))
        sheet.column_dimensions[header.column_letter].width = min(max(longest, _NARROWEST), _WIDEST)  # type: ignore[union-attr]
        header.font = Font(bold=True)
        for cell in cells:
            cell.alignment = Alignment(wrap_text=True, vertical="top")
    if choices:
        # On a sheet of their own, since a list in the rule cannot hold commas or quotes.
        listed = book.create_sheet("choices")
        listed.sheet_state = "hidden"
        for row, choice in enumerate(choices, start=1):
            listed.cell(row, 1, choice).data_type = "s"
        rule = DataValidation("list", formula1=f"choices!$A$1:$A${len(choices)}", allow_blank=True)
        rule.prompt, rule.showInputMessage, rule.showErrorMessage = INSTRUCTIONS, True, False
        rule.add(f"C2:C{sheet.max_row}")
        sheet.add_data_validation(rule)
        sheet.cell(1, sheet.max_column + 1, INSTRUCTIONS).font = Font(italic=True)
    with path.open("wb") as stream:
        book.save(stream)
