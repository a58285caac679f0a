"""`embedder="local"`: all-MiniLM-L6-v2 under ONNX Runtime. Its libraries load on first use."""

from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from troth._model.errors import InvalidInput

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
_TOKENIZER = "tokenizer.json"
_WEIGHTS = ("onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx")
_MAX_TOKENS = 256


class MiniLM:
    def __init__(self, folder: str | None = None) -> None:
        if not all(map(find_spec, ("numpy", "onnxruntime", "tokenizers", "huggingface_hub"))):
            raise InvalidInput('"local" needs the semantic extra: pip install "troth[semantic]"')
        self._files = None if folder is None else _files_in(Path(folder).expanduser().resolve())

    def __call__(self, texts: list[str]) -> list[list[float]]:
        numpy = import_module("numpy")
        tokenizer, session = _load(*(self._files or _download()))
        names = [given.name for given in session.get_inputs()]
        vectors = []
        for text in texts:  # one at a time, since quantising makes a vector depend on the rest of its batch
            ids = numpy.array([tokenizer.encode(text).ids], dtype="int64")
            inputs = {"input_ids": ids, "attention_mask": numpy.ones_like(ids), "token_type_ids": ids * 0}
            states = session.run(None, {name: inputs[name] for name in names})[0]
            vectors.append(states[0].mean(axis=0).tolist())
        return vectors


def _files_in(folder: Path) -> tuple[str, str]:
    weights = next((folder / name for name in _WEIGHTS if (folder / name).is_file()), None)
    if weights is None or not (folder / _TOKENIZER).is_file():
        raise InvalidInput(f"{folder} must hold {_TOKENIZER}, and one of {', '.join(_WEIGHTS)}")
    return str(folder / _TOKENIZER), str(weights)


@cache
def _download() -> tuple[str, str]:
    """The hub's client shows a progress bar. With the revision pinned, a cached file needs no request."""
    fetch = import_module("huggingface_hub").hf_hub_download
    tokenizer, weights = (fetch(_REPOSITORY, name, revision=_REVISION) for name in (_TOKENIZER, _WEIGHTS[0]))
    return tokenizer, weights


@cache
def _load(tokenizer_file: str, weights_file: str) -> tuple[Any, Any]:
    tokenizer = import_module("tokenizers").Tokenizer.from_file(tokenizer_file)
    tokenizer.no_padding()
    tokenizer.enable_truncation(_MAX_TOKENS)
    runtime = import_module("onnxruntime")
    runtime.disable_telemetry_events()
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1  # a pool of threads gains little on a sentence, and is lost in a fork
    return tokenizer, runtime.InferenceSession(weights_file, options, providers=["CPUExecutionProvider"])
