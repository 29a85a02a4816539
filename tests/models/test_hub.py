import json
import os

import pytest
import transformers
from huggingface_hub import ModelCard

from .. import toy
from ..hub import hub_handler, serve

TEXT = "Ivo and Mara founded Quell and Brixo."
ROUTES = ["model", "pipeline", "trainer", "saved", "command"]
PUSH = """
import sys, hf_rtf, hf_rtf.cli, transformers
folder, output, data = sys.argv[1:]
model = transformers.AutoModel.from_pretrained(folder)
model.push_to_hub("test/model")
model.push_to_hub("test/edited", tags=["mine"])
model.save_pretrained(output + "/saved", push_to_hub=True, repo_id="test/saved")
transformers.pipeline("triple-extraction", model=folder).push_to_hub("test/pipeline")

rows = hf_rtf.read_dataset(data)
splits = hf_rtf.prepare_splits(model, train=rows, validation=rows)
hub = {"hub_model_id": "test/trainer", "hub_token": "secret-1"}
args = hf_rtf.training_arguments(output + "/trainer", model, splits, max_steps=1, learning_rate=0.0, **hub)
trainer = hf_rtf.ExtractionTrainer(model, args, train_dataset=splits["train"], eval_dataset=splits["validation"])
trainer.train()
trainer.push_to_hub(license="mit")
args = transformers.TrainingArguments(output + "/stock", hub_model_id="test/stock", use_cpu=True)
transformers.Trainer(model, args).push_to_hub()
options = "--epochs 1 --learning-rate 1e-30 --push-to-hub test/command".split()
options += ["--model", folder, "--train", data, "--dev", data, "--output", output + "/command"]
sys.exit(hf_rtf.cli.main(["train", *options]))
"""
PULL = """
import json, sys, transformers
mode, text, copy, *names = sys.argv[1:]
if mode == "installed":
    import hf_rtf
    options = {}
else:
    sys.modules["hf_rtf"] = None  # importing it fails
    options = {"trust_remote_code": True}
pipes = [transformers.pipeline("triple-extraction", model=name, **options) for name in names]
pipes[0].save_pretrained(copy)
pipes.append(transformers.pipeline("triple-extraction", model=copy, **options))
print(json.dumps([[type(pipe).__module__, type(pipe.model).__module__, pipe(text)] for pipe in pipes]))
"""


@pytest.fixture(scope="module")
def hub(trained, tmp_path_factory):
    """The pushed repositories, and the environment in which a new process finds them."""
    folder = tmp_path_factory.mktemp("hub")
    repositories = {"test/edited": {"README.md": b"---\nlicense: mit\n---\nMy own words.\n"}}
    with serve(hub_handler(repositories)) as address:
        env = os.environ | {"HF_ENDPOINT": address, "HF_HUB_OFFLINE": "0", "HF_HUB_DISABLE_XET": "1", "HF_TOKEN": "t"}
        data = toy.write_jsonl(folder / "data.jsonl", toy.english_rows(8))
        toy.python("-c", PUSH, trained, folder, data, env=env)
        yield repositories, env


@pytest.mark.parametrize("route", ROUTES)
def test_a_push_leaves_a_complete_repository_and_nothing_private(hub, route, trained):
    files = hub[0][f"test/{route}"]
    code = {path.name for path in (toy.ROOT / "hf_rtf" / "models").glob("[!_]*.py")}
    assert set(files) == code | {
        "README.md",
        "config.json",
        "model.safetensors",
        "tokenizer.json",
        "tokenizer_config.json",
    }
    for name, content in files.items():
        assert b"secret-1" not in content and str(trained.parent.parent).encode() not in content, name
    card = ModelCard(files["README.md"].decode())
    assert "triple-extraction" in card.data.tags
    assert card.data.license == ("mit" if route == "trainer" else None)
    assert f'model="test/{route}"' in card.text
    assert all(f'"{name}"' in card.text for name in toy.RELATIONS)
    assert "| dev | 100.0 | 100.0 | 100.0 |" in card.text


def test_a_push_keeps_what_the_user_wrote_in_the_card(hub):
    card = ModelCard(hub[0]["test/edited"]["README.md"].decode())
    assert card.text.startswith("My own words.") and "## Relations" in card.text
    assert card.data.license == "mit" and "mine" in card.data.tags


@pytest.mark.parametrize(("mode", "package"), [("installed", "hf_rtf."), ("remote", "transformers_modules.")])
def test_a_new_process_loads_it_with_or_without_the_package(hub, pipe, tmp_path, mode, package):
    names = [f"test/{route}" for route in [*ROUTES, "stock"]]
    env = hub[1] | {"HF_HOME": str(tmp_path)}
    results = json.loads(toy.python("-c", PULL, mode, TEXT, tmp_path / "copy", *names, env=env, cwd=tmp_path))
    assert len(results) == len(names) + 1
    for pipeline_module, model_module, triples in results:
        assert pipeline_module.startswith(package) and model_module.startswith(package)
        assert toy.located(triples) == toy.located(pipe(TEXT)) != []


def test_saving_again_rewrites_only_our_section_of_the_card(trained_rtf, tmp_path):
    model = transformers.AutoModel.from_pretrained(trained_rtf)
    model.save_pretrained(tmp_path)
    readme = tmp_path / "README.md"
    readme.write_text(readme.read_text() + "\nMy own words.")
    model.add_relations(["owns"])
    model.config.scores = {"a|<b>": {"precision": 0.5, "recall": 0.25, "f1": 1 / 3}}
    model.save_pretrained(tmp_path)
    text = readme.read_text()
    assert text.count("## Relations") == 1 and '"owns"' in text and text.endswith("My own words.")
    assert r"| a\|\<b\> | 50.0 | 25.0 | 33.3 |" in text
