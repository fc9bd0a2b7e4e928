"""Turns a text into a vector with a small local model: all-MiniLM-L6-v2, in ONNX."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from gemmamem.extras import needs
from gemmamem.recall.cache import text_key
from gemmamem.recall.model_files import ModelFiles

with needs("semantic"):
    import numpy as np
    from numpy.typing import NDArray
    from tokenizers import Tokenizer

_LONGEST = 256  # Tokens; the model was trained on no more.


class Embedder:
    def __init__(self, files: ModelFiles, identity: str) -> None:
        #: What its vectors are saved under, so that they never meet another model's.
        self.name = text_key(identity)
        self._files, self._is_tuned = files, False
        with files.loading():
            settings = Tokenizer.from_file(str(files.tokenizer))
            settings.padding = settings.truncation = None
        with ThreadPoolExecutor(1) as beside:  # Each takes about a tenth of a second.
            compiling = beside.submit(settings.compile)
            self._session = _session(files, tuned=False)
        with files.loading():
            self._tokenizer = compiling.result()

    def tune(self) -> None:
        """Spend a twentieth of a second to make each `embed` a third quicker."""
        if not self._is_tuned:
            self._session, self._is_tuned = _session(self._files, tuned=True), True

    def embed(self, text: str) -> NDArray[np.float32]:
        """Return a vector of length one: the mean over the text's tokens.

        It takes no batch, in which a quantized model lets each text sway the others' vectors.
        """
        ids = np.array([list(self._tokenizer.encode(text).ids)[:_LONGEST]], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        inputs = {wanted.name: known[wanted.name] for wanted in self._session.get_inputs()}
        total = self._session.run(None, inputs)[0][0].sum(axis=0)
        return np.asarray(total / np.linalg.norm(total), np.float32)


def _session(files: ModelFiles, *, tuned: bool) -> Any:
    with needs("semantic"):
        import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # One short text is too little work to share out.
    if not tuned:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        options.add_session_config_entry("session.disable_prepacking", "1")
    with files.loading():
        return onnxruntime.InferenceSession(
            files.weights, options, providers=["CPUExecutionProvider"]
        )
