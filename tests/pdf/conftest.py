import pytest

from .pages import Pdf


@pytest.fixture
def pdf(tmp_path):
    return Pdf(tmp_path / "a.pdf")


@pytest.fixture(scope="session")
def real_pdfs(real_data):
    return real_data.parent / "pdf"
