"""Against a server on this machine."""

import hashlib
import os
import shutil
import ssl
import subprocess
from contextlib import nullcontext
from functools import partial
from http.server import SimpleHTTPRequestHandler
from types import SimpleNamespace

import numpy as np
import pytest

from graphood.data.sources.arxiv import Arxiv
from graphood.data.sources.elliptic import Elliptic
from graphood.data.sources.facebook import Facebook
from graphood.data.sources.gnn_benchmark import GnnBenchmark
from graphood.errors import GraphoodError
from tests import helpers


class Files(SimpleHTTPRequestHandler):
    def log_message(self, *args):
        pass


class CutOff(Files):
    def copyfile(self, source, output):
        output.write(source.read()[:500])


class CutOffOnce(Files):
    def copyfile(self, source, output):
        self.server.requests = getattr(self.server, "requests", 0) + 1
        output.write(source.read()[: 500 if self.server.requests == 1 else None])


def serve(folder, handler=Files, tls=None):
    return helpers.serve(partial(handler, directory=folder), tls)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))
    x, _, y = helpers.random_arrays(0, 30, 8, 3)
    helpers.write_npz(tmp_path / "site" / "g.npz", x, np.array([[0, 1], [1, 2]]), y)
    return tmp_path / "site"


def load(url, data_dir, size=(30, 4, 3)):
    return GnnBenchmark("G", "g.npz", url, size).load(data_dir, None)


def files_in(folder):
    return [path.name for path in folder.rglob("*") if path.is_file()]


def test_a_file_is_downloaded_once(site, data_dir):
    with serve(site) as url:
        load(url, data_dir)
    assert files_in(data_dir) == ["g.npz"]
    assert load(url, data_dir).only_source.graph.num_nodes == 30  # the server is gone


def test_a_terminal_sees_progress(site, data_dir, capsys, monkeypatch):
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    with serve(site) as url:
        load(url, data_dir)
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize("fault", ["cut off", "another graph", "a web page", "missing"])
def test_a_bad_download_leaves_no_file(site, data_dir, fault):
    if fault == "a web page":
        (site / "g.npz").write_text("<html>Sign in</html>")
    if fault == "missing":
        (site / "g.npz").unlink()
    with serve(site, CutOff if fault == "cut off" else Files) as url, pytest.raises(GraphoodError, match="download"):
        load(url, data_dir, size=(31, 4, 3) if fault == "another graph" else (30, 4, 3))
    assert files_in(data_dir) == []


def test_without_a_network_the_message_gives_the_address_and_the_folder(site, data_dir, refused):
    with serve(site) as url:
        pass
    line = refused("dataset=cora", f"dataset.url={url}")
    assert url in line
    assert str(data_dir / "Cora" / "raw") in line
    assert "ind.cora.graph" in line


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_an_unknown_certificate_is_refused(site, data_dir):
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=127.0.0.1 -keyout key.pem -out cert.pem"
    subprocess.run(request.split(), check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("cert.pem", "key.pem")
    with serve(site, tls=tls) as url, pytest.raises(GraphoodError, match="CERTIFICATE_VERIFY_FAILED"):
        load(url, data_dir)


def test_zip_files_of_a_folder_and_of_single_files(site, data_dir, tmp_path):
    x, edges, y = helpers.random_arrays(0, 30, 8, 2)
    helpers.write_arxiv(tmp_path / "arxiv" / "raw", x, edges, y, y + 2000)
    shutil.make_archive(site / "arxiv", "zip", tmp_path, "arxiv")
    helpers.write_elliptic(tmp_path, x, edges, y + 1, y)
    for path in (tmp_path / "elliptic" / "raw").iterdir():
        shutil.make_archive(site / path.name, "zip", path.parent, path.name)
    with serve(site) as url:
        for source in (Arxiv(None, f"{url}/arxiv.zip", [30, 120, 2]), Elliptic(None, f"{url}/{{}}.zip", [30, 120, 2])):
            assert np.array_equal(source.load(data_dir, None).only_source.graph.edges.index, edges)
    assert len(files_in(data_dir)) == 6 + 3


def test_a_cut_off_transfer_is_tried_again_and_others_may_read_the_file(site, data_dir):
    before = os.umask(0o002)
    try:
        with serve(site, CutOffOnce) as url:
            load(url, data_dir)
    finally:
        os.umask(before)
    assert (data_dir / "G/raw/g.npz").stat().st_mode & 0o777 == 0o664


@pytest.mark.parametrize("changed", [False, True])
def test_a_known_file_must_have_its_bytes(site, data_dir, tmp_path, monkeypatch, changed):
    digest = hashlib.sha256((site / "g.npz").read_bytes() + b"x" * changed).hexdigest()
    (tmp_path / "sums.txt").write_text(f"g.npz {digest}\n")
    monkeypatch.setattr("graphood.data.download.CHECKSUMS", tmp_path / "sums.txt")
    with serve(site) as url, pytest.raises(GraphoodError, match="SHA256") if changed else nullcontext():
        load(url, data_dir)
    assert files_in(data_dir) == ([] if changed else ["g.npz"])


def test_a_school_is_fetched_by_its_name_in_the_repository(site, data_dir):
    links, info = helpers.adjacency(np.array([[0], [1]]), 4), np.arange(28).reshape(4, 7) % 3
    for name in ("WestPoint1", "Other2"):
        helpers.write_mat(site / f"{name}.mat", A=links, local_info=info)
    with serve(site) as url:
        source = Facebook("West Point1", [], ["Other2"], ["West Point1", "Other2"], url)
        assert source.load(data_dir, None).only_source.graph.name == "West Point1"
    (data_dir / "facebook100/WestPoint1.mat").rename(data_dir / "facebook100/West Point1.mat")  # as in the archive
    assert source.load(data_dir, None).only_source.graph.num_nodes == 4
