"""Proving that a folder works for someone who has neither this package nor a cache."""

import json
import math
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from onlstm_capsule.errors import InputError
from onlstm_capsule.inference.classifier import Classifier

TOLERANCE = 1e-4

_ANSWER_ALONE = """
import json, runpy, sys
sys.modules["onlstm_capsule"] = sys.modules["modeling_onlstm_capsule"] = None
folder = sys.argv[1]
handler = runpy.run_path(folder + "/handler.py")["EndpointHandler"](folder)
print(json.dumps(handler(json.load(sys.stdin))))
"""


def check_standalone(folder: Path, classifier: Classifier) -> None:
    """Raise unless the folder's handler, offline and alone, gives the scores of `classifier`."""
    # One text that needs both the preprocessing and a second window.
    text = "@maria guarda https://example.org/a " + "oggi " * classifier.window_length
    with tempfile.TemporaryDirectory() as empty:
        caches = ("HF_HOME", "HF_HUB_CACHE", "HF_MODULES_CACHE")
        result = subprocess.run(
            [sys.executable, "-c", _ANSWER_ALONE, str(folder.resolve())],
            input=json.dumps({"inputs": text}),
            env={**os.environ, **dict.fromkeys(caches, empty), "HF_HUB_OFFLINE": "1"},
            cwd=empty,
            capture_output=True,
            text=True,
        )
    if result.returncode:
        cause = result.stderr.strip().rpartition("\n")[2]
        raise InputError(f"The model does not load on its own, so nothing was uploaded: {cause}")
    alone = {item["label"]: item["score"] for item in json.loads(result.stdout.splitlines()[-1])[0]}
    expected = classifier.predict([text])[0].scores
    if not all(math.isclose(alone[k], score, abs_tol=TOLERANCE) for k, score in expected.items()):
        raise InputError(
            f"On its own the model scores {alone}, and here {expected}, so nothing was uploaded."
        )
