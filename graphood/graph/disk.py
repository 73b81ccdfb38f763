"""Arrays in memory-mapped files. The files have no names, so the system removes them however a job ends."""

import errno
import math
import mmap
import os
import sys
import weakref
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from contextvars import ContextVar
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import numpy as np
from numpy.typing import DTypeLike

from graphood.errors import GraphoodError
from graphood.memory import own_bytes

BLOCK = 2**20  # entries at a time, where a whole array would be a temporary
LARGE = 2**23, 2**26  # bytes; within these bounds, an array is large from a 128th of the limit on
SPARES = 4  # freed maps that are kept, because writing to a used one is five times as fast


class Scratch:
    """The folder of a job that has gone past its memory `limit`."""

    def __init__(self, folder: Path, limit: int) -> None:
        self.folder, self.limit, self.least = folder, limit, max(LARGE[0], min(limit // 128, LARGE[1]))
        self._spare: deque[mmap.mmap] = deque(maxlen=SPARES)

    def takes(self, size: int) -> bool:
        """Memory is faster, so arrays of a middling size may fill half of it. The rest is for passing needs."""
        return size >= self.least and (10 * size > self.limit or 2 * (own_bytes() + size) > self.limit)

    def file(self) -> IO[bytes]:
        return TemporaryFile(dir=self.folder)

    def array(self, size: int) -> np.ndarray:
        fitting = [one for one in list(self._spare) if size <= len(one) <= 2 * size]
        if mapped := min(fitting, key=len, default=None):
            with suppress(ValueError):  # a freed array has just pushed it out
                self._spare.remove(mapped)
        array = np.frombuffer(mapped := mapped or self._map(max(size, 1)), np.uint8, size)
        weakref.finalize(array, _keep, weakref.ref(self._spare), mapped)
        return array

    def _map(self, size: int) -> mmap.mmap:
        with self.file() as file:
            file.truncate(size)
            mapped = mmap.mmap(file.fileno(), size, trackfd=False)
            if sys.platform == "linux":
                self._reserve(file, size)
                with suppress(OSError):  # a kernel may have no huge pages
                    mapped.madvise(mmap.MADV_HUGEPAGE)
        return mapped

    def _reserve(self, file: IO[bytes], size: int) -> None:
        """A full disk is then an error here, and no crash at some later write."""
        try:
            os.posix_fallocate(file.fileno(), 0, size)
        except OSError as error:
            if error.errno not in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise GraphoodError(f"the disk of scratch_dir={self.folder} is full; make room, or name another") from error


def _keep(spare: weakref.ref[deque[mmap.mmap]], mapped: mmap.mmap) -> None:
    if (maps := spare()) is not None:
        maps.append(mapped)


scratch: ContextVar[Scratch | None] = ContextVar("scratch", default=None)


def empty(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """As `np.empty`, but on disk once the job is past its memory."""
    if (store := scratch.get()) is None or (size := math.prod(shape) * np.dtype(dtype).itemsize) < mmap.PAGESIZE:
        return np.empty(shape, dtype)
    return store.array(size).view(dtype).reshape(shape)


def kept(array: np.ndarray) -> np.ndarray:
    """The array, moved to disk if the job is past its memory."""
    if scratch.get() is None:
        return array
    (moved := empty(array.shape, array.dtype))[...] = array
    return moved


def blocks(count: int, step: int | None = None) -> Iterator[slice]:
    step = step or BLOCK
    return (slice(start, min(start + step, count)) for start in range(0, count, step))
