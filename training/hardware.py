"""What the machine can do, and the precision that suits it."""

import logging
import platform
from typing import Any, Literal

import torch

from onlstm_capsule.configuration.schema import Precision

logger = logging.getLogger(__name__)


def has_native_bf16() -> bool:
    if torch.cuda.is_available():
        return torch.cuda.is_bf16_supported(including_emulation=False)
    capabilities = torch.cpu.get_capabilities()
    return any(capabilities.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))


def choose_precision(requested: Precision) -> Literal["fp32", "bf16"]:
    if requested == "auto":
        return "bf16" if has_native_bf16() else "fp32"
    if requested == "bf16" and not has_native_bf16():
        logger.warning(
            "This hardware has no bf16 instructions. Emulating them on a CPU is about 40 times "
            "slower than fp32; use --set training.precision=auto."
        )
    return requested


def describe_hardware() -> dict[str, Any]:
    capabilities = torch.cpu.get_capabilities()
    features = ("avx2", "avx512_f", "avx512_vnni", "avx_vnni", "avx512_bf16", "amx_bf16", "bf16")
    return {
        "cpu": capabilities.get("cpu_name") or platform.machine(),
        "cpu_features": [name for name in features if capabilities.get(name)],
        "threads": torch.get_num_threads(),
        "gpu": torch.cuda.get_device_name() if torch.cuda.is_available() else None,
    }
