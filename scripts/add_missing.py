"""Installs the requirements that a robot lacks, and leaves its own special builds alone."""

import re
import subprocess
import sys
import tempfile
from importlib import import_module
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

# Requirement to module. On a robot these may come from apt or NVIDIA, under other package names.
KEPT = {
    "numpy": "numpy",
    "onnxruntime": "onnxruntime",
    "opencv-contrib-python-headless": "cv2",
    "torch": "torch",
    "torchvision": "torchvision",
}
# ONNX Runtime asks for NumPy 1.21.6, but runs on Humble's 1.21.5. Left to itself, pip would
# settle for a release that is too old, so its other needs are named here instead.
ONNX_RUNTIME_NEEDS = ["coloredlogs", "flatbuffers", "packaging", "protobuf", "sympy"]


def pip_install(*arguments: str) -> None:
    command = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", "-q"]
    if subprocess.run([*command, *arguments]).returncode:
        sys.exit(
            "deeptrack: pip could not add the missing packages beside this machine's own. "
            "On a Jetson, first install NVIDIA's torch and the torchvision that matches it."
        )


def main() -> None:
    lines = [line for file in sys.argv[1:] for line in Path(file).read_text().split()]
    wanted = {re.split(r"[<>=]", line)[0]: line for line in lines}
    present = [name for name, module in KEPT.items() if find_spec(module)]
    for name in present:
        print(f"deeptrack: keeping {KEPT[name]} {import_module(KEPT[name]).__version__}")
        wanted.pop(name, None)
    if runtime := wanted.pop("onnxruntime", None):
        pip_install("--no-deps", runtime)
    # Later releases of setuptools cannot do colcon's --symlink-install.
    pins = ["setuptools<80"]
    pins += [
        f"{name}=={version(name)}" for name in present if name in ("numpy", "torch", "torchvision")
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".txt") as constraints:
        print(*pins, sep="\n", file=constraints, flush=True)
        pip_install("-c", constraints.name, "setuptools", *wanted.values(), *ONNX_RUNTIME_NEEDS)


if __name__ == "__main__":
    main()
