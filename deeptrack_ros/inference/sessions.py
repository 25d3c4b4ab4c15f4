"""Opens an ONNX file on a CPU or a GPU."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import onnxruntime

from deeptrack_ros.errors import ModelError

CPU = ("CPUExecutionProvider",)
GPU_PROVIDERS = {
    "onnx_cuda": ("CUDAExecutionProvider",),
    "tensorrt": ("TensorrtExecutionProvider", "CUDAExecutionProvider"),
}


def require_provider(providers: Sequence[str]) -> None:
    if providers[0] not in onnxruntime.get_available_providers():
        raise ModelError(f"this ONNX Runtime was built without {providers[0]}")


def open_session(
    file: Path,
    threads: int,
    providers: Sequence[str] = CPU,
    dimensions: Mapping[str, int] | None = None,
) -> onnxruntime.InferenceSession:
    """`dimensions` fixes free ones by name, so that what depends on them is computed once."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    # Spinning workers would burn a robot's cores between frames.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    for name, size in (dimensions or {}).items():
        options.add_free_dimension_override_by_name(name, size)
    try:
        session = onnxruntime.InferenceSession(str(file), options, list(providers))
    except Exception as failure:  # ONNX Runtime's errors share no narrower base.
        raise ModelError(f"{file} cannot be loaded: {failure}") from failure
    if providers[0] not in session.get_providers():  # It falls back with only a warning.
        raise ModelError(f"{providers[0]} did not start")
    return session
