import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from kiln_rows import RESOLVED, TEXT

from coref_qa.jobs import job
from coref_qa.jobs.pool import device_of
from coref_qa.jobs.task import Task


def write_records(count, name="in.jsonl"):
    Path(name).write_text(
        "".join(json.dumps({"id": n, "text": f"Orla sold {n} ."}) + "\n" for n in range(count))
    )


def listing():
    return {path.as_posix(): path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def wait_until(condition, process=None):
    """However slow the machine, for as long as the process lives."""
    while not (found := condition()):
        assert process is None or process.poll() is None
        time.sleep(0.02)
    return found


@pytest.fixture
def work(monkeypatch):
    """Counts the texts that reach the model, ten at a time, and sends a ``signal`` once ``stop`` are done."""
    call, state = Task.__call__, {"done": 0, "stop": None, "signal": signal.SIGINT}

    def counting(task, chunk):
        if state["done"] == state["stop"]:
            state.update(done=0, stop=None)
            signal.raise_signal(state["signal"])
        state["done"] += len(chunk)
        return call(task, chunk)

    monkeypatch.setattr(Task, "__call__", counting)
    monkeypatch.setattr(job, "_CHUNK_ITEMS", 10)
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
    yield state
    signal.signal(signal.SIGINT, earlier)


@pytest.mark.parametrize(
    ("command", "count"),
    [
        pytest.param("in.jsonl -o out.jsonl", 400, marks=pytest.mark.slow),
        ("in.jsonl -o out.conllu", 50),
        ("in.jsonl --text-field text -o out.parquet", 50),
        ("in.jsonl --text-field text -o out.csv.gz", 50),
        ("in --to resolved -o out/", 50),
    ],
)
def test_resuming_does_only_the_rest_and_gives_an_unbroken_runs_output(predict, work, command, count):
    write_records(count)
    Path("in").mkdir()
    for number in range(50):
        Path("in", f"{number}.txt").write_text(f"Orla sold {number} .")
    before = listing()
    assert predict(f"{command} --resume")[0] == 0  # with nothing to resume
    unbroken = listing()
    for name in unbroken.keys() - before.keys():
        os.remove(name)

    work.update(done=0, stop=30)
    status, _, err = predict(command)
    assert status == 130 and "the same command goes on" in err
    assert not [name for name in listing() if Path(name).name.startswith(".")]
    assert predict(command)[0] == 0
    assert (work["done"], listing()) == (count - 30, unbroken)


def test_sigterm_and_a_torn_last_line_lose_nothing_that_was_finished(predict, work):
    write_records(50)
    work.update(stop=30, signal=signal.SIGTERM)
    with pytest.raises(SystemExit, match="143"):
        predict("in.jsonl -o out.jsonl")
    with open("out.jsonl.coref-progress/results.jsonl", "a") as journal:
        journal.write('{"results": [')
    assert predict("in.jsonl -o out.jsonl --resume")[0] == 0
    assert (work["done"], Path("out.jsonl").read_text()) == (20, predict("in.jsonl --to jsonl")[1])


def test_resuming_is_refused_if_the_input_or_a_setting_changed(predict, work):
    write_records(30)
    work.update(stop=10)
    command = "in.jsonl --text-field text -o out.csv"
    assert predict(command)[0] == 130
    assert "and --min-confidence changed" in predict(f"{command} --min-confidence 0.5")[2]
    other = Path(__file__).parents[1] / "stored" / "version_1" / "checkpoint"
    assert "and the model changed" in predict(f"{command} --model {other}")[2]
    Path("in.jsonl").write_text(Path("in.jsonl").read_text().replace("Orla", "Ilse"))
    assert "and the input changed" in predict(command)[2]
    work.update(done=0)
    assert (predict(f"{command} --restart")[0], work["done"]) == (0, 30)


@pytest.mark.parametrize("flag", ["", "--restart"])
@pytest.mark.parametrize("typo", ["inn.jsonl --text-field text", "in.jsonl --text-field txet"])
def test_a_mistyped_command_keeps_the_progress(predict, work, typo, flag):
    write_records(30)
    work.update(stop=10)
    assert predict("in.jsonl --text-field text -o out.csv")[0] == 130
    assert predict(f"{typo} -o out.csv {flag}")[0] == 2
    assert (predict("in.jsonl --text-field text -o out.csv")[0], work["done"]) == (0, 20)


@pytest.mark.parametrize("output", ["in/all.jsonl", "in/all.csv", "in/out/ --to jsonl", "in/ --to resolved"])
def test_a_job_whose_output_is_among_its_inputs_goes_on_and_runs_again(predict, work, output):
    Path("in").mkdir()
    for number in range(50):
        Path("in", f"{number}.txt").write_text(f"Orla sold {number} .")
    work.update(stop=30)
    assert predict(f"in -o {output}")[0] == 130
    assert (predict(f"in -o {output}")[0], work["done"]) == (0, 20)
    assert (predict(f"in -o {output}")[0], work["done"]) == (0, 70)
    assert "is an input" in predict("in -o in/7.txt")[2]


def test_an_input_that_is_rewritten_during_the_run_is_an_error(predict, monkeypatch):
    write_records(200)
    resolve = Task.__call__

    def rewriting(task, chunk):
        write_records(40)
        return resolve(task, chunk)

    monkeypatch.setattr(Task, "__call__", rewriting)
    status, _, err = predict("in.jsonl --text-field text -o out.csv")
    assert status == 2 and "changed while it was being read" in err and not Path("out.csv").exists()


def test_two_runs_cannot_share_an_output(predict, monkeypatch):
    write_records(1)
    call, second = Task.__call__, []
    monkeypatch.setattr(
        Task, "__call__", lambda *given: second.extend(predict("in.jsonl -o out.jsonl")) or call(*given)
    )
    assert predict("in.jsonl -o out.jsonl")[0] == 0
    assert second[0] == 2 and "another run is writing" in second[2]


@pytest.mark.parametrize(
    "inputs", ["in.jsonl", "in.jsonl --text-field text", "a.jsonl b.jsonl c.jsonl in.jsonl"]
)
def test_shards_join_up_to_the_whole_and_each_fault_is_reported_once(predict, inputs):
    for name in ("a", "b", "c", "in"):
        write_records(7, f"{name}.jsonl")
    Path("in.jsonl").write_text(Path("in.jsonl").read_text().replace('"Orla sold 3 ."', "null"))
    shards = [predict(f"{inputs} --to jsonl --shard {number}/3") for number in range(3)]
    assert all(out for _, out, _ in shards)
    assert ["".join(shard[part] for shard in shards) for part in (1, 2)] == [
        *predict(f"{inputs} --to jsonl")[1:]
    ]


def test_progress_shows_rows_rate_and_time_left(predict, monkeypatch):
    write_records(40)
    monkeypatch.setattr(job, "_LOG_SECONDS", 0)
    assert re.search(
        r"32/40 \[\d+:\d+<\d+:\d+, +[\d.]+(?: rows/s|s/ rows)", predict("in.jsonl --text-field text")[2]
    )


def test_workers_take_the_gpus_in_turn():
    assert [device_of(worker, None, 2) for worker in range(3)] == ["cuda:0", "cuda:1", "cuda:0"]
    assert [device_of(1, device, gpus) for device, gpus in [("cpu", 2), ("cuda:0", 2), (None, 0)]] == [
        "cpu",
        "cuda:0",
        None,
    ]


@pytest.mark.slow
def test_two_workers_killed_outright_are_resumed_by_one_and_leave_nothing_behind(predict, toy_folder):
    write_records(400)
    command = "in.jsonl --text-field text -o out.jsonl"
    model = ["--model", str(toy_folder), "--precision", "fp32"]
    process = subprocess.Popen(
        [sys.executable, "-m", "coref_qa", "predict", *command.split(), *model, "--workers", "2"]
    )
    try:
        wait_until(lambda: [*Path().glob(".*.partial")], process)
        workers = psutil.Process(process.pid).children()
    finally:
        process.kill()
    assert process.wait() == -signal.SIGKILL and len(workers) >= 2
    wait_until(lambda: all(not w.is_running() or w.status() == psutil.STATUS_ZOMBIE for w in workers))
    assert len(Path("out.jsonl.coref-progress/results.jsonl").read_text().splitlines()) > 1
    assert predict(f"{command} --resume") == (0, "", "")
    assert sorted(os.listdir()) == ["in.jsonl", "out.jsonl"]
    assert Path("out.jsonl").read_text() == predict("in.jsonl --text-field text")[1]


@pytest.mark.slow
def test_ray_loses_and_doubles_no_row_when_one_of_two_workers_is_killed(toy_folder, tmp_path):
    source, target, rows = tmp_path / "in", tmp_path / "out", 4 * 64
    source.mkdir()
    for first in range(0, rows, 64):
        pq.write_table(
            pa.table({"id": range(first, first + 64), "text": [TEXT] * 64}), source / f"{first}.parquet"
        )
    script = Path(__file__).parents[2] / "scripts" / "resolve_with_ray.py"
    process = psutil.Popen(
        [sys.executable, script, source, target, "--local", "--block-rows", "16", "--model", toy_folder]
    )

    def workers():
        found = (child for child in process.children(recursive=True))
        return [
            child for child in found if "MapWorker" in "".join(child.as_dict(["cmdline"])["cmdline"] or ())
        ]

    try:
        wait_until(lambda: [*target.glob("*.parquet")], process)
        assert len(workers()) == 2
        wait_until(
            lambda: [worker for worker in workers() if "submit" in "".join(worker.cmdline())], process
        )[0].kill()
        assert len([*target.glob("*.parquet")]) < 16
        assert process.wait(300) == 0
    finally:
        if process.poll() is None:
            for member in [*process.children(recursive=True), process]:
                member.kill()
    result = pq.read_table(target)
    assert sorted(result["id"].to_pylist()) == list(range(rows))
    assert set(result["resolved_text"].to_pylist()) == {RESOLVED}
