import warnings

import pytest

from coref_qa import CorefWarning
from coref_qa.formats import iter_documents


@pytest.fixture(autouse=True)
def undeclared_warnings_fail():
    with warnings.catch_warnings():
        warnings.simplefilter("error", CorefWarning)
        yield


@pytest.fixture
def load(tmp_path):
    """Read text or bytes from a file whose name gives no hint of the format."""

    def load(content, format=None, *, name="sample", annotation=True):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(iter_documents(path, format, annotation=annotation))

    return load
