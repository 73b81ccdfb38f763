"""Files of tensors and plain values. They are written whole, and loading them runs no code."""

import io
from pathlib import Path
from typing import Any

import torch

from graphood.errors import reading
from graphood.files import atomically


def save_tensors(path: Path, contents: Any) -> None:
    buffer = io.BytesIO()  # torch would report a full disk as an error of its own, in many lines
    torch.save(contents, buffer)
    with atomically(path) as file:
        file.write(buffer.getbuffer())


def load_tensors(path: Path) -> Any:
    with reading(path):
        return torch.load(path, map_location="cpu", weights_only=True)
