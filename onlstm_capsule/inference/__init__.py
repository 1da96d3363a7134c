"""From texts to scores."""

import os

from onlstm_capsule.cores import let_idle_threads_sleep

let_idle_threads_sleep()
# ONNX Runtime reports to its maker unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
