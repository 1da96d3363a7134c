"""A MkDocs hook that writes the reference of the commands from their own help."""

import subprocess
import sys
from typing import Any

from mkdocs.structure.files import File, Files


def on_files(files: Files, config: Any) -> Files:
    """Add `commands.md` to the site."""
    command = [sys.executable, "-m", "typer", "onlstm_capsule.cli", "utils", "docs"]
    command += ["--name", "onlstm-capsule", "--title", "The commands"]
    content = subprocess.check_output(command, text=True)
    files.append(File.generated(config, "commands.md", content=content))
    return files
