"""A run's recorded audits, as tables that are safe in Markdown."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import TypeAdapter

from onlstm_capsule.scoring.audit import Audit
from onlstm_capsule.scoring.audit_sections import Section, sections


def audit_sections(recorded: Mapping[str, Any]) -> list[Section]:
    """Give the tables of the recorded audits, with their cells safe for Markdown."""
    return [
        Section(
            section.title,
            as_markdown_text(section.note),
            section.header,
            [tuple(map(as_markdown_text, row)) for row in section.rows],
        )
        for audit in recorded.values()
        for section in sections(TypeAdapter(Audit).validate_python(audit))
    ]


def as_markdown_text(text: str) -> str:
    """Escape a name, so that it cannot end its cell or become a link, a tag or a formula."""
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))
