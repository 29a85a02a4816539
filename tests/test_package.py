import hf_rtf

from . import toy


def test_importing_loads_neither_datasets_nor_evaluate():
    assert (
        toy.python("-c", "import sys, hf_rtf; print({'datasets', 'evaluate', 'rdflib'} & set(sys.modules))")
        == "set()\n"
    )


def test_every_public_name_exists():
    assert [getattr(hf_rtf, name).__name__ for name in hf_rtf.__all__] == hf_rtf.__all__
