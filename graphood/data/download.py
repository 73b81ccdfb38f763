"""Fetching a data set's files on first use."""

import shutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple
from zipfile import BadZipFile

import pooch

from graphood.data.dataset import Dataset
from graphood.errors import GraphoodError
from graphood.files import atomically

CHECKSUMS = Path(__file__).with_name("checksums.txt")
RETRIES = 2


class Size(NamedTuple):
    """What a sound copy of a data set has."""

    nodes: int
    edges: int
    classes: int

    @classmethod
    def of(cls, dataset: Dataset) -> Size:
        graph = dataset.sources[0].graph
        return cls(graph.num_nodes, len(graph.edges), len(dataset.class_names))


def read_or_download(
    read: Callable[[Path], Dataset], folder: Path, files: Sequence[str], url: str, size: Sequence[int] | None
) -> Dataset:
    """`read(folder)`. Missing files come from `url`: a folder's address or a zip file's.

    In a zip file's address, `{}` stands for the name of the one file that it holds.
    A download is read and its size checked in a scratch folder, so only whole, right files get their names.
    """
    missing = [name for name in files if not (folder / name).is_file()]
    if not missing:
        return read(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(dir=folder, prefix=".download-") as scratch:
            fetched = Path(scratch)
            _fetch(url, files, fetched)
            dataset = read(fetched)
            if size is not None and Size.of(dataset) != Size(*size):
                raise GraphoodError(f"expected {Size(*size)} and got {Size.of(dataset)}")
            for name in missing:
                # A copy, because pooch's own file is one that only its owner can read.
                with (fetched / name).open("rb") as source, atomically(folder / name) as file:
                    shutil.copyfileobj(source, file)
    except (OSError, ValueError, BadZipFile, GraphoodError) as error:
        raise GraphoodError(
            f"cannot download {url} ({_brief(error)}); get {', '.join(missing)} from there and put them in {folder}"
        ) from error
    return dataset


def _fetch(url: str, files: Sequence[str], scratch: Path) -> None:
    pooch.get_logger().setLevel("WARNING")
    if sys.stderr.isatty():
        print(f"downloading {url}", file=sys.stderr)
    downloader = pooch.HTTPDownloader(progressbar=sys.stderr.isatty(), chunk_size=1 << 16, timeout=30)
    if url.endswith(".zip"):
        addresses = dict.fromkeys(url.replace("{}", name) for name in files)
        urls, unzip = {f"{number}.zip": address for number, address in enumerate(addresses)}, pooch.Unzip
    else:
        urls, unzip = {name: f"{url.rstrip('/')}/{name}" for name in files}, None
    site = pooch.Pooch(scratch, "", dict.fromkeys(urls), urls, retry_if_failed=RETRIES)
    site.load_registry(CHECKSUMS)
    for name in urls:
        fetched = site.fetch(name, unzip and unzip(), downloader)
        for member in map(Path, fetched if unzip else ()):
            if member.name in files:
                member.replace(scratch / member.name)


def _brief(error: BaseException) -> str:
    """The innermost cause: `requests` wraps "Connection refused" in a paragraph."""
    while not isinstance(error, GraphoodError) and (cause := error.__cause__ or error.__context__):
        error = cause
    return str(error).partition(" Deleted download")[0]
