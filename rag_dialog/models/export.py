"""Exports any other model than a default to int8 ONNX.

It runs as a child process, so that the parent never imports torch:

    python -m rag_dialog.models.export KIND NAME FOLDER

FOLDER ends up holding the model, or a file that says why it is unsuitable. On stdout go each
"step", then "error" if the model cannot be loaded or "failed" if this attempt at exporting did.
"""

import json
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, cast

import onnx
import torch
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

from rag_dialog.errors import RagDialogError
from rag_dialog.models.backend import READ_LAYERS
from rag_dialog.models.exporter import FALLBACK_FILE, REPORT_PREFIX
from rag_dialog.models.names import Kind
from rag_dialog.models.onnx_backend import CARD_FILE, MODEL_FILE, OnnxBackend
from rag_dialog.models.parity import disagreement
from rag_dialog.models.shared_weights import unshare_weights
from rag_dialog.models.torch_backend import TorchBackend
from rag_dialog.models.vocabulary import TOKENIZER_FILE


class _Graph(torch.nn.Module):
    """The whole model, pooling and any later layers included, as a function of tensors."""

    def __init__(self, model: Any, inputs: list[str], output: str, read: Sequence[Any]) -> None:
        """The outputs of the layers that are `read` are its second result."""
        super().__init__()
        self.model, self.inputs, self.output, self.read = model, inputs, output, read

    def forward(self, *tensors: torch.Tensor) -> Any:
        states: list[torch.Tensor] = []
        with ExitStack() as hooks:
            for layer in self.read:
                hooks.enter_context(layer.register_forward_hook(lambda *e: states.append(e[-1])))
            output = self.model(dict(zip(self.inputs, tensors, strict=True)))[self.output]
        return (output, torch.stack(states, dim=2)) if states else output


def export(kind: Kind, name: str, folder: Path) -> None:
    _report("step", "downloading and loading")
    reference = TorchBackend(name, kind, "cpu", attn_implementation="eager")
    try:
        if unsuitable := _convert(reference, kind, folder):
            for file in folder.iterdir():
                file.unlink()
            (folder / FALLBACK_FILE).write_text(unsuitable, encoding="utf-8")
    except Exception as error:  # a full disk raises something else in each library
        _report("failed", f"{type(error).__name__}: {error}")


def _convert(reference: TorchBackend, kind: Kind, folder: Path) -> str | None:
    """Writes the ONNX model, or returns why no attempt on any machine would."""
    model = reference.model
    if not hasattr(model[0], "auto_model") or not hasattr(model.tokenizer, "backend_tokenizer"):
        return "it is not a transformer with a fast tokenizer"
    (folder / CARD_FILE).write_text(reference.card.model_dump_json(), encoding="utf-8")
    tokenizer = model.tokenizer.backend_tokenizer
    (folder / TOKENIZER_FILE).write_text(tokenizer.to_str(), encoding="utf-8")

    _report("step", "exporting to ONNX")
    full = folder / "float32.onnx"
    try:
        _trace(model, kind, full)
    except torch.onnx.errors.UnsupportedOperatorError as error:
        return str(error).splitlines()[0]
    config = model[0].auto_model.config
    optimize_model(
        str(full), num_heads=config.num_attention_heads, hidden_size=config.hidden_size, opt_level=0
    ).save_model_to_file(str(full))

    _report("step", "quantising to int8")
    quantize_dynamic(
        full,
        folder / MODEL_FILE,
        per_channel=True,
        extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
    )
    full.unlink()
    unshare_weights(folder / MODEL_FILE)
    _report("step", "checking against PyTorch")
    return disagreement(OnnxBackend(folder), reference, kind)


def _trace(model: Any, kind: Kind, path: Path) -> None:
    texts = ["A short one.", "A longer one, so that the first is padded."]
    features = model.preprocess(texts if kind == "encoder" else [(text, text) for text in texts])
    inputs = [name for name, value in features.items() if torch.is_tensor(value)]
    read = _read_layers(model[0].auto_model) if kind == "reranker" else []
    output = "sentence_embedding" if kind == "encoder" else "scores"
    by_token = inputs + ["states"] * bool(read)
    torch.onnx.export(
        _Graph(model, inputs, output, read).eval(),
        tuple(features[name] for name in inputs),
        path,
        input_names=inputs,
        output_names=["output"] + ["states"] * bool(read),
        dynamic_axes={name: {0: "batch", 1: "tokens"} for name in by_token}
        | {"output": {0: "batch"}},
        opset_version=17,
        dynamo=False,  # ONNX Runtime's attention fusion matches the traced graph
    )


def _read_layers(model: Any) -> list[Any]:
    """The default reranker may be given as a folder, so it is known by its build."""
    if (model.config.model_type, model.config.num_hidden_layers) != ("xlm-roberta", 12):
        return []
    return [model.base_model.encoder.layer[number - 1] for number in READ_LAYERS]


def _report(what: str, text: str) -> None:
    """In ASCII, whatever the pipe's encoding, and clear of any progress bar's line."""
    print(f"\n{REPORT_PREFIX}{json.dumps([what, text.splitlines()[0]])}", flush=True)


if __name__ == "__main__":
    try:
        export(cast(Kind, sys.argv[1]), sys.argv[2], Path(sys.argv[3]))
    except RagDialogError as failure:
        _report("error", str(failure))
