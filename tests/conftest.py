import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# A test that uses one of these fixtures gets the mark.
MARKS = {"network": {"default", "fast", "literary", "corefqa"}, "slow": {"shared", "browser"}}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        for mark, fixtures in MARKS.items():
            if fixtures & {*item.fixturenames}:
                item.add_marker(mark)


@pytest.fixture(scope="session")
def shared():
    """The folder of corpora and reference scorer cases, which cannot be redistributed."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the corpora and reference scorer cases in ../shared")
    return folder


@pytest.fixture(scope="session", autouse=True)
def prepared_models(tmp_path_factory):
    """One cache for all tests, as an entry is hundreds of megabytes."""
    folder = tmp_path_factory.mktemp("prepared")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COREF_QA_PREPARED", str(folder))
        yield
    shutil.rmtree(folder)


@pytest.fixture(autouse=True)
def cache_folder(tmp_path, monkeypatch):
    """Keep every test out of the user's own corpus cache."""
    monkeypatch.setenv("COREF_QA_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture(scope="session")
def toy_folder(tmp_path_factory):
    """A checkpoint of a tiny model that knows ``toy.KILN`` by heart."""
    import toy

    from coref_qa.model.storage import checkpoint

    folder = tmp_path_factory.mktemp("models") / "toy"
    model = toy.overfit(toy.untrained(), toy.KILN)
    checkpoint.save(model, checkpoint.Config(toy.blueprint(), standalone=True), folder)
    return folder


@pytest.fixture(scope="session")
def qa_folder(tmp_path_factory):
    """A tiny, untrained checkpoint for extractive question answering."""
    import torch
    from transformers import AutoConfig, AutoModelForQuestionAnswering, AutoTokenizer

    from coref_qa.model.encoder.backbone import TINY

    folder = tmp_path_factory.mktemp("reader")
    torch.manual_seed(0)
    config = AutoConfig.from_pretrained(TINY, initializer_range=0.2)
    AutoModelForQuestionAnswering.from_config(config).save_pretrained(folder)
    AutoTokenizer.from_pretrained(TINY).save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def default():
    """The shipped model. Its encoder is downloaded on first use."""
    import coref_qa

    return coref_qa.load()


@pytest.fixture(scope="session")
def fast():
    import coref_qa

    return coref_qa.load("fast")


@pytest.fixture(scope="session")
def literary():
    import coref_qa

    return coref_qa.load("literary")


@pytest.fixture(scope="session")
def corefqa():
    import coref_qa

    return coref_qa.load("corefqa")


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. Playwright holds the thread's event loop, so it is let go after each module."""
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if path is None:
        stop = pytest.fail if os.environ.get("CI") else pytest.skip
        stop("needs chromium, chromium-browser or google-chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
