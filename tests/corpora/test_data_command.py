"""`coref-qa data`, on a small corpus of our own behind a loopback server."""

import io
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from coref_qa.cli import main
from coref_qa.corpora import fetch, read_questions
from coref_qa.corpora.catalog import BUNDLES, Bundle, Upstream

FILES = {"coref/a.conll": b"Orla\t(0)\n", "coref/b.conll": b"Tibor\t(0)\n", "LICENSE": b"Ours."}
CACHED = {f"toy/{name}": content for name, content in FILES.items()}


def under(top, files=FILES):
    return {f"{top}/{name}": content for name, content in files.items()}


def tar(files, links=None):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content in files.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        for name, target in (links or {}).items():
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = tarfile.SYMTYPE, str(target)
            archive.addfile(entry)
    return buffer.getvalue()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def folder(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content)
    return root


@pytest.fixture
def toy(tmp_path, monkeypatch, capsys, cache_folder):
    """The corpus `toy`. Its server answers with `status` and `body`, less the last `withheld` bytes."""
    toy = SimpleNamespace(status=200, withheld=0, requests=0)
    toy.body = tar(under("toy-0123abc", FILES | {"README.md": b"Unused."}))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            toy.requests += 1
            self.send_response(toy.status)
            self.send_header("Content-Length", str(len(toy.body)))
            self.end_headers()
            self.wfile.write(toy.body[: len(toy.body) - toy.withheld])

        def log_message(self, *_):
            pass

    def run(*flags, source=None):
        if source is not None:
            (tmp_path / "given").write_bytes(source)
            flags = "--source", tmp_path / "given"
        return main(["data", "toy", *map(str, flags)]), *capsys.readouterr()

    def cached():
        paths = (path for path in (cache_folder / "corpora").rglob("*") if path.suffix != ".lock")
        root = cache_folder / "corpora/toy"
        return {path.relative_to(root).as_posix(): path.read_bytes() for path in paths if path.is_file()}

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/toy.json"
        digest = fetch.digest(folder(tmp_path / "pinned", FILES), ["coref/*.conll"])
        toy.upstream = Upstream("toy", (url,), ("coref/*.conll",), digest, ("LICENSE*",))
        toy.run, toy.cached, toy.server = run, cached, server
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setitem(BUNDLES, "toy", Bundle((toy.upstream,), "Venn 2020"))
        yield toy
        server.shutdown()


def test_a_download_keeps_the_used_files_and_is_not_repeated(toy, cache_folder):
    status, out, err = toy.run()
    assert (status, out) == (0, f"{cache_folder / 'corpora/toy'}\n")
    assert "downloading http://127.0.0.1" in err and "Venn 2020" in err
    assert toy.cached() == CACHED
    assert "already in the cache" in toy.run()[2] and toy.requests == 1
    assert toy.run("--force")[0] == 0 and toy.requests == 2


def test_a_damaged_cache_is_repaired(toy, cache_folder):
    toy.run()
    (cache_folder / "corpora/toy/toy/coref/a.conll").write_text("edited")
    assert "fetching it again" in toy.run()[2]
    assert toy.cached() == CACHED


def test_fetches_at_the_same_time_download_once(toy):
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(fetch.fetch, ["toy"] * 3))
    assert (toy.requests, toy.cached()) == (1, CACHED)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"status": 404}, "404"),
        ({"withheld": 20}, "20 more expected"),
        ({"body": b"<html>Sign in to this network</html>"}, "has no coref/*.conll"),
        ({"body": tar(under("toy", FILES | {"coref/a.conll": b"changed"}))}, "pinned commit"),
    ],
)
def test_a_bad_download_leaves_nothing(toy, fault, message):
    vars(toy).update(fault)
    status, out, err = toy.run()
    assert (status, out, toy.cached()) == (2, "", {})
    assert message in err and "--source" in err


def test_no_network_is_one_clear_message(toy):
    toy.server.shutdown()
    toy.server.server_close()
    status, _, err = toy.run()
    assert (status, err.count("error:"), toy.cached()) == (2, 1, {})
    assert "cannot download" in err and "--source" in err


@pytest.mark.parametrize("pack", [tar, zipped])
@pytest.mark.parametrize("top", ["toy", "./bundle/toy-main"])
def test_an_archive_as_source(toy, pack, top):
    # The deeper copy, as a repository's build folder holds, must lose in either order.
    draft = {f"{top}/_build/coref/a.conll": b"draft", f"{top}/coref/._a.conll": b"macOS"}
    for files in (draft | under(top), under(top) | draft):
        assert toy.run(source=pack(files))[0] == 0
        assert (toy.cached(), toy.requests) == (CACHED, 0)


def test_folders_as_sources_with_any_name_and_line_ends(toy, tmp_path):
    one = folder(tmp_path / "clone", {"coref/a.conll": b"Orla\t(0)\r\n"})
    two = folder(tmp_path / "more", {"coref/b.conll": FILES["coref/b.conll"]})
    assert toy.run("--source", one, "--source", two)[0] == 0
    assert set(toy.cached()) == {"toy/coref/a.conll", "toy/coref/b.conll"}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (tar({"toy/coref/a.conll": FILES["coref/a.conll"]}), "pinned commit"),
        (tar({"other/notes.txt": b""}), "is not toy"),
        (tar(under("toy", FILES | {"z": bytes(range(256)) * 400}))[:-150], "cannot unpack"),
        (tar(under("toy") | {"../coref/c.conll": b""}), "points outside"),
        (tar(under("toy") | {"/coref/c.conll": b""}), "points outside"),
        (zipped(under("toy") | {"..\\coref\\c.conll": b""}), "points outside"),
        (b"", "is not toy"),
    ],
    ids=["incomplete", "unrelated", "truncated", "parent", "absolute", "backslashes", "empty"],
)
def test_a_bad_source_leaves_the_good_copy(toy, source, message):
    toy.run()
    status, _, err = toy.run(source=source)
    assert (status, toy.cached()) == (2, CACHED)
    assert message in err


def test_links_in_an_archive_are_not_followed(toy, tmp_path):
    files = {f"toy/{name}": content for name, content in FILES.items() if name != "LICENSE"}
    assert toy.run(source=tar(files, links={"toy/LICENSE": tmp_path / "pinned/LICENSE"}))[0] == 0
    assert toy.cached() == files


def test_an_oversized_archive_is_stopped(toy, monkeypatch):
    monkeypatch.setattr(fetch, "MAX_BYTES", 15)
    status, _, err = toy.run()
    assert (status, toy.cached()) == (2, {})
    assert "more than 15 bytes" in err


def test_an_unpinned_file_must_be_readable(toy, monkeypatch):
    upstream = replace(toy.upstream, files=("toy.json",), check=read_questions)
    monkeypatch.setitem(BUNDLES, "toy", Bundle((upstream,), ""))
    toy.body = b"<html>Moved</html>"
    assert "unreadable file (toy.json:1: not JSON" in toy.run()[2]
    toy.body = (
        b'{"data":[{"paragraphs":[{"context":"Orla","qas":[{"id":1,"question":"Who?","answers":[]}]}]}]}'
    )
    assert (toy.run()[0], toy.cached()) == (0, {"toy/toy.json": toy.body})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["litbonk"], "choose from bug, craft, ecbplus"),
        (["ontonotes"], "corpus=ontonotes corpus.path=FOLDER"),
        (["ontogum", "--source", "absent.tar.xz"], "absent.tar.xz: no such file"),
    ],
)
def test_mistakes_name_the_cure(arguments, message, capsys):
    assert main(["data", *arguments]) == 2
    assert message in capsys.readouterr().err
