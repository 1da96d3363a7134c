"""Scoring with an export, on ONNX Runtime. Neither torch nor transformers is imported."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from tokenizers import Tokenizer

from modeling_onlstm_capsule.batches import ONNX_BATCH_TOKENS, Window, pad_batch, plan_batches
from modeling_onlstm_capsule.scores import Scorer
from onlstm_capsule.cores import default_threads
from onlstm_capsule.errors import InputError, first_line
from onlstm_capsule.files import file_digest, read_json
from onlstm_capsule.inference.backend import Backend, ScoredBatch
from onlstm_capsule.labels.flagging import FlagRule
from onlstm_capsule.models.export import GRAPH_FILE, WEIGHTS_FILE, read_export_record


class _SharedTokenizer:
    """One takes 250 MB and a second to load, and an adapted model has the same as its parent."""

    _loaded: ClassVar[WeakValueDictionary[str, "_SharedTokenizer"]] = WeakValueDictionary()

    def __init__(self, file: Path) -> None:
        self.tokenizer = Tokenizer.from_file(str(file))
        self.tokenizer.no_truncation()
        self.tokenizer.no_padding()

    @classmethod
    def of(cls, file: Path) -> "_SharedTokenizer":
        shared = cls._loaded.get(digest := file_digest(file)) or cls(file)
        cls._loaded[digest] = shared
        return shared


class OnnxBackend(Backend):
    """Each of the `threads` runs whole batches of its own, on one shared copy of the weights."""

    def __init__(self, folder: Path, threads: int | None = None) -> None:
        self.folder, self.record = folder, read_export_record(folder)
        self.weights_file = (folder / WEIGHTS_FILE).resolve()
        self.threads = threads or default_threads()
        self.pool = ThreadPoolExecutor(self.threads)
        self.session_of_all_cores: onnxruntime.InferenceSession | None = None
        try:
            super().__init__(read_json(folder / "config.json"), self.record["max_length"])
            self._shared = _SharedTokenizer.of(folder / "tokenizer.json")
            self.session = self._session(folder / GRAPH_FILE)
        except Exception as error:  # Neither library raises a narrower class.
            raise InputError(f"Cannot load the export {folder}: {first_line(error)}") from error
        self.tokenizer = self._shared.tokenizer

    def source_digest(self, scorer: Scorer) -> str:
        return self.record["source_digest"]

    def fingerprint(self) -> list[float]:
        # Not its answers, which rounding to 8 bits makes differ between CPUs.
        # An adapted model has its parent's weights, under a graph with another last layer.
        return list(bytes.fromhex(self.record["weights_digest"] + self.record["source_digest"]))

    def share_cores(self) -> None:
        """It takes a second session, with its own packed copy of the weights."""
        if self.threads > 1:
            self.session_of_all_cores = self._session(self.folder / GRAPH_FILE, self.threads)

    @contextmanager
    def showing_features(self) -> Iterator[None]:
        plain, self.session = self.session, self._features_session
        try:
            yield
        finally:
            self.session = plain

    @cached_property
    def _features_session(self) -> onnxruntime.InferenceSession:
        """The graph ends with the last layer, and then its result's renaming."""
        import onnx

        model = onnx.load(self.folder / GRAPH_FILE, load_external_data=False)
        # In the Hub's cache the weights are behind a link, which a graph in bytes may not follow.
        for entry in (
            external for tensor in _tensors(model.graph) for external in tensor.external_data
        ):
            if entry.key == "location":
                entry.value = self.weights_file.name
        model.graph.output.add().name = model.graph.node[-2].input[0]
        return self._session(model.SerializeToString())

    def _session(self, graph: Path | bytes, threads: int = 1) -> onnxruntime.InferenceSession:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        # Or its threads would go on spinning while the other session needs the cores.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        # A plan of memory is kept for each shape of batch, and there are many.
        options.enable_mem_pattern = False
        if isinstance(graph, bytes):
            key = "session.model_external_initializers_file_folder_path"
            options.add_session_config_entry(key, str(self.weights_file.parent))
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def token_ids(self, texts: list[str]) -> list[list[int]]:
        return [encoding.ids for encoding in self.tokenizer.encode_batch_fast(texts)]

    def token_pieces(self, ids: list[int]) -> list[str]:
        return [self.tokenizer.id_to_token(one) or "" for one in ids]

    def token_offsets(self, text: str) -> list[tuple[int, int]]:
        return self.tokenizer.encode(text).offsets

    def _score(self, windows: Sequence[Window], rule: FlagRule) -> Iterator[ScoredBatch]:
        if (wide := self.session_of_all_cores) and len(windows) < self.threads:
            return (
                (batch, self._run(batch, wide))
                for batch in plan_batches(windows, ONNX_BATCH_TOKENS)
            )
        share = sum(map(len, windows)) // self.threads
        batches = plan_batches(windows, min(ONNX_BATCH_TOKENS, share))
        return zip(batches, self.pool.map(self._run, batches), strict=True)

    def _run(self, batch: list[Window], session: onnxruntime.InferenceSession = None) -> NDArray:
        inputs = pad_batch(batch, self.config["pad_token_id"])
        return np.hstack((session or self.session).run(None, inputs))


def _tensors(graph: Any) -> Iterator[Any]:
    yield from graph.initializer
    for attribute in (held for node in graph.node for held in node.attribute if held.HasField("g")):
        yield from _tensors(attribute.g)
