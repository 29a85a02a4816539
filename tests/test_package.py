import subprocess
import sys
from pathlib import Path

import hf_rtf

from . import toy
from .pdf.pages import Pdf


def test_importing_loads_neither_datasets_nor_evaluate():
    assert (
        toy.python("-c", "import sys, hf_rtf; print({'datasets', 'evaluate', 'rdflib'} & set(sys.modules))")
        == "set()\n"
    )


def test_every_public_name_exists():
    names = [name for name in hf_rtf.__all__ if name != "BUILT_IN_MODEL"]
    assert [getattr(hf_rtf, name).__name__ for name in names] == names


def test_the_commands_help_and_pdf_commands_load_no_model_library(tmp_path):
    Pdf(tmp_path / "a.pdf").text(72, 80, "No table.").canvas.save()
    command = Path(sys.executable).with_name("hf-rtf")
    for arguments in (["--help"], ["tables", tmp_path / "a.pdf"], ["statements", tmp_path / "a.pdf"]):
        log = subprocess.run([sys.executable, "-X", "importtime", command, *arguments], capture_output=True, text=True)
        modules = {line.rpartition("|")[2].strip() for line in log.stderr.splitlines()}
        assert "hf_rtf.cli" in modules and not modules & {"torch", "transformers"} and "Traceback" not in log.stderr
