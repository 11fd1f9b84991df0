"""The benchmark reaches into the resolver to time its stages, so a change there can break it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[3] / "scripts" / "benchmark_contender.py"


@pytest.mark.slow
def test_the_benchmark_finds_every_stage(toy_folder):
    command = [sys.executable, SCRIPT, toy_folder, "fp32"]
    result = json.loads(subprocess.check_output(command, input='["Orla won. She left."]', text=True))
    assert len(result["clusters"]) == 1
    assert len(result["stages"]) == 5 and all(result["stages"].values())
