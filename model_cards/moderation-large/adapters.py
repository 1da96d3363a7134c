"""What `trust_remote_code` runs for this folder: the installed package's code."""

from modeling_onlstm_capsule.adapters import (  # noqa: F401
    AdapterConfig,
    AdapterModel,
    AdapterTokenizer,
    WindowedTextClassificationPipeline,
)
