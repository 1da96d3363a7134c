"""An audit as one HTML page that needs no other file."""

from pathlib import Path

from jinja2 import Environment, StrictUndefined

from onlstm_capsule.scoring.audit import Audit
from onlstm_capsule.scoring.audit_sections import sections


def render_page(title: str, audit: Audit) -> str:
    """Render an audit as one HTML page."""
    template = Path(__file__).with_name("audit_page.html.jinja").read_text(encoding="utf-8")
    environment = Environment(autoescape=True, undefined=StrictUndefined)
    return environment.from_string(template).render(title=title, sections=sections(audit))
