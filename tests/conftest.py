import os
import tempfile

# Set before the libraries load: no test uses the network or the user's caches and token.
_home = tempfile.TemporaryDirectory()
os.environ |= {"HF_HOME": _home.name, "HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": "lo"}
os.environ.pop("HF_TOKEN", None)
os.environ["ATEN_CPU_CAPABILITY"] = "avx2"  # so that the default precision is fp32 on every CPU, also in subprocesses

from functools import cache  # noqa: E402

import pytest  # noqa: E402

from hf_rtf.cli import main  # noqa: E402

from . import toy  # noqa: E402


@pytest.fixture(scope="session")
def encoders(tmp_path_factory):
    return cache(lambda family: toy.save_encoder(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def bert(encoders):
    return encoders("bert")


@pytest.fixture(params=["bert", "distilbert", "roberta", "modernbert"])
def encoder(encoders, request):
    return encoders(request.param)


@pytest.fixture(scope="session", params=["rtf", "pointer"])
def architecture(request):
    return request.param


@pytest.fixture(scope="session")
def trained_models(bert, tmp_path_factory):
    @cache
    def train(architecture):
        rows = toy.english_rows(400)
        for i, row in enumerate(rows[:250]):
            row["text"] = " ".join([*(toy.FILLER * 4)[i % 12 : i % 12 + i % 29], row["text"]])
        folder = tmp_path_factory.mktemp("trained")
        model = toy.new_model(bert, architecture=architecture, window_pieces=40)
        toy.fit(model, rows, folder / "run", steps=900, dev=toy.english_rows(40, seed=1)).save_model(folder / "model")
        return folder / "model"

    return train


@pytest.fixture(scope="session")
def trained(trained_models, architecture):
    """The folder of an uncased model that has learned the toy sentences, also after a run of filler words."""
    return trained_models(architecture)


@pytest.fixture(scope="session")
def trained_rtf(trained_models):
    return trained_models("rtf")


@pytest.fixture(scope="session")
def pipe(trained):
    return toy.extractor(str(trained))


@pytest.fixture(scope="session")
def real_data():
    """The published benchmark files, which are not part of the repository."""
    folder = toy.ROOT.parent / "shared" / "data" / "triples"
    if not folder.is_dir():
        pytest.skip("the real benchmark data is not beside the repository")
    return folder


@pytest.fixture
def command(capsys):
    def command(*arguments, status=0):
        """Run hf-rtf, expecting that exit status, and give what it wrote."""
        try:
            code = main([str(argument) for argument in arguments])
        except SystemExit as stop:
            code = stop.code
        output = capsys.readouterr()
        assert code == status and "Traceback" not in output.err, output.err
        return output

    return command
