"""What the machine can do, and the precision that suits it."""

import logging
import os
import platform
from typing import Any, Literal

import torch

from onlstm_capsule.configuration.schema import Precision

logger = logging.getLogger(__name__)


def uses_gpu() -> bool:
    """Tell whether training runs on a GPU."""
    return torch.cuda.is_available() and os.getenv("ACCELERATE_USE_CPU", "").lower() != "true"


def has_native_bf16() -> bool:
    """Tell whether the device has bf16 instructions, and torch has kernels that use them."""
    if uses_gpu():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    # Apple's M2 has the instructions, but only oneDNN's kernels use them, on Linux.
    on_arm = capabilities.get("bf16") and platform.system() == "Linux" and _has_onednn_bf16()
    return bool(on_arm or capabilities.get("avx512_bf16") or capabilities.get("amx_bf16"))


def _has_onednn_bf16() -> bool:
    return torch.backends.mkldnn.is_available() and torch.ops.mkldnn._is_mkldnn_bf16_supported()


def choose_precision(requested: Precision) -> Literal["fp32", "bf16"]:
    """Turn the recipe's precision into the one that this machine trains in."""
    if requested == "auto":
        return "bf16" if has_native_bf16() else "fp32"
    if requested == "bf16" and not has_native_bf16():
        logger.warning(
            "This hardware has no fast bf16. Emulating it on a CPU is about 40 times "
            "slower than fp32; use --set training.precision=auto."
        )
    return requested


def describe_hardware() -> dict[str, Any]:
    """Record the processor or GPU that a run used."""
    capabilities = torch.cpu.get_capabilities()
    features = ("avx2", "avx512_f", "avx512_vnni", "avx_vnni", "avx512_bf16", "amx_bf16", "bf16")
    return {
        "cpu": capabilities.get("cpu_name") or platform.machine(),
        "cpu_features": [name for name in features if capabilities.get(name)],
        "threads": torch.get_num_threads(),
        "gpu": torch.cuda.get_device_name() if uses_gpu() else None,
    }
