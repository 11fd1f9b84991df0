"""The three models in the package: their sizes, recipes and conventions, and the wheel that carries them."""

import json
import re
import shlex
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
import toy

from coref_qa.model.storage import checkpoint
from coref_qa.model.storage.locate import SHIPPED

ROOT = Path(__file__).parents[2]
NAMES = ["default", "fast", "literary"]


def test_the_weights_keep_to_their_budget():
    sizes = {file.parent.name: file.stat().st_size / 1e6 for file in SHIPPED.glob(f"*/{checkpoint.WEIGHTS}")}
    assert sorted(sizes) == NAMES
    assert max(sizes.values()) <= 25
    assert sum(sizes.values()) <= 48


@pytest.mark.parametrize("name", NAMES)
def test_the_commands_on_a_card_describe_its_model(name):
    card = (SHIPPED / name / "README.md").read_text("utf-8")
    assert f"experiment={name} " in card
    shipping = shlex.split(re.search(r"^python scripts/ship\.py (.*)", card, re.M)[1])
    recipe = toy.config(f"experiment={name}", *(word for word in shipping if "=" in word))
    model = checkpoint.read_config(SHIPPED / name).model
    for part in ("encoder", "proposer", "reader", "linker"):
        stored = getattr(model, part)
        assert stored == {key: recipe[part][key] for key in stored}
    assert model.adapter_rank == recipe["trainer"]["adapter_rank"]
    assert model.singletons == (recipe["corpus"]["singletons"] == "keep")
    assert "non-commercial" in card


def test_literary_keeps_lone_mentions_and_default_does_not(default, literary):
    text = "Orla Venn walked to the harbour, where a fisherman waved to her."
    assert toy.texts(default(text)) == [["Orla Venn", "her"]]
    found = toy.texts(literary(text))
    assert ["Orla Venn", "her"] in found
    assert ["a fisherman"] in found


def test_each_model_loads_from_a_wheel(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    for folder in ("coref_qa", "conf"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("__pycache__"))
    for file in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / file, source)
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", tmp_path, source]
    subprocess.run(build, check=True, capture_output=True)
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(site)
    program = f"""
import json, coref_qa
found = [coref_qa.load(name, precision="fp32")("Tibor said that he won.").clusters[0] for name in {NAMES}]
print(json.dumps([coref_qa.__file__, [[mention.text for mention in cluster] for cluster in found]]))
"""
    done = subprocess.run([sys.executable, "-c", program], cwd=site, check=True, capture_output=True)
    home, clusters = json.loads(done.stdout)
    assert Path(home).is_relative_to(site)
    assert clusters == [["Tibor", "he"]] * 3
    assert all((site / "coref_qa" / "pretrained" / name / "README.md").is_file() for name in NAMES)
