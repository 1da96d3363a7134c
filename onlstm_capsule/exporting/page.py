"""A static page beside an export, which scores comments in the visitor's browser."""

import shutil
from pathlib import Path

from huggingface_hub import SpaceCardData
from jinja2 import Environment, StrictUndefined

from onlstm_capsule.files import read_json, write_json
from onlstm_capsule.labels.samples import example_texts
from onlstm_capsule.models import export
from onlstm_capsule.models.card_file import CARD_FILE
from onlstm_capsule.pages import PAGES

_COPIED = ("verdict.css", "verdict.js", "static.js", "model.js", "scores.js", "text_rules.js")


def write_page(folder: Path, name: str, repo_id: str | None = None) -> None:
    """Make the export in `folder` a static Space, which is linked to `repo_id` if one is given."""
    for file in _COPIED:
        shutil.copyfile(PAGES / file, folder / file)
    record = read_json(folder / export.RECORD_FILE)
    model_files = {
        file: {"address": file, "bytes": (folder / file).stat().st_size}
        for file in export.EXPORT_FILES
        if file != export.RECORD_FILE
    }
    files = read_json(PAGES / "libraries.json") | model_files
    write_json(folder / "page.json", {"window_length": record["max_length"], "files": files})
    labels = tuple(read_json(folder / "config.json")["id2label"].values())
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(
        (PAGES / "static.html.jinja").read_text(encoding="utf-8")
    )
    content = template.render(name=name, examples=example_texts(labels))
    (folder / "index.html").write_text(content, encoding="utf-8")
    card = SpaceCardData(title=name, sdk="static", models=[repo_id] if repo_id else None)
    text = "This page scores Italian comments in your browser. No comment leaves it."
    (folder / CARD_FILE).write_text(f"---\n{card.to_yaml()}\n---\n\n{text}\n", encoding="utf-8")
    # So that the next export into this folder replaces the page too.
    names = sorted(path.name for path in folder.iterdir())
    write_json(folder / export.RECORD_FILE, record | {"files": names})
