"""Long jobs: speed against the number of workers, and peak memory against the number of records.

python scripts/benchmark_jobs.py scaling     # needs a machine with nothing else to do
python scripts/benchmark_jobs.py memory
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

SCRIPTS = Path(__file__).parent
PREDICT = [sys.executable, "-m", "coref_qa", "predict"]
TINY = SCRIPTS.parent / "tests" / "stored" / "version_1" / "checkpoint"
FILES = 16
LARGE_JOB = 100_000_000 * 500  # words


def run(command: list[object]) -> tuple[float, float]:
    """Seconds, and the peak MB of the command's largest process. A worker gets one thread."""
    with tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        environment = {**os.environ, "OMP_NUM_THREADS": "1"}
        process = subprocess.Popen(list(map(str, command)), env=environment, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read().decode())
        return time.perf_counter() - started, usage.ru_maxrss / 1024


def scaling(folder: Path, options: argparse.Namespace) -> None:
    """Each input file has an output file, so the rate is that between their times, start-up left out."""
    passage = (SCRIPTS.parent / "coref_qa" / "samples" / "passage.txt").read_text("utf-8")
    (source := folder / "in").mkdir()
    rows = options.rows // FILES
    for number in range(FILES):
        texts = [f"Note {number}-{row}.\n\n{passage}" for row in range(rows)]
        pq.write_table(pa.table({"text": texts}), source / f"{number:02}.parquet")
    words = len(texts[0].split())
    print(f"`{options.model}` on {rows * FILES:,} rows of {words} words\n")
    print("| | workers | seconds in all | words/s once started | × one worker | core-hours for 100 million |")
    print("|---" * 6 + "|")
    for name, command in {
        "`predict --workers`": lambda out: [*PREDICT, source, "-o", f"{out}/"],
        "Ray Data": lambda out: [
            sys.executable,
            SCRIPTS / "resolve_with_ray.py",
            source,
            out,
            "--local",
            "--block-rows",
            rows,
        ],
    }.items():
        rates = []
        for workers in options.workers:
            out = folder / f"out-{len(name)}-{workers}"
            seconds, _ = run([*command(out), "--model", options.model, "--workers", workers])
            files = sorted((file.stat().st_mtime, pq.read_metadata(file).num_rows) for file in out.iterdir())
            assert sum(count for _, count in files) == rows * FILES
            later = files[2:-1]  # the first wait for the models, and the last is closed early
            rates.append(words * sum(count for _, count in later[1:]) / (later[-1][0] - later[0][0]))
            hours = LARGE_JOB / (rates[-1] / workers) / 3600
            speed = f"{rates[-1]:,.0f} | {rates[-1] / rates[0]:.2f}"
            print(f"| {name} | {workers} | {seconds:.0f} | {speed} | {hours:,.0f} |", flush=True)


def write_records(path: Path, size: int) -> None:
    """Each holds 800 other characters. One in ten has a text, which keeps the run to minutes."""
    records = [
        {"id": n, "text": "" if n % 10 else f"Orla sold her kiln{n}.", "more": f"{n:08}" * 100}
        for n in range(size)
    ]
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(record) + "\n" for record in records))
    else:
        (pq.write_table if path.suffix == ".parquet" else pyarrow.csv.write_csv)(
            pa.Table.from_pylist(records), path
        )


def memory(folder: Path, options: argparse.Namespace) -> None:
    """With a tiny model, beside which anything that grows would show."""
    print("| peak MB |", " | ".join(f"{size:,} records" for size in options.sizes), "|")
    print("|---" * (1 + len(options.sizes)) + "|")
    for format in options.formats:
        peaks = []
        for size in options.sizes:
            source, out = folder / f"{size}.{format}", folder / f"out.{format}"
            # A child's peak starts from its parent's, so this process must stay small.
            with ProcessPoolExecutor(1) as pool:
                pool.submit(write_records, source, size).result()
            peaks.append(run([*PREDICT, source, "--model", TINY, "--text-field", "text", "-o", out])[1])
        print(f"| {format} |", " | ".join(f"{peak:,.0f}" for peak in peaks), "|", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(required=True)
    (command := commands.add_parser("scaling")).set_defaults(measure=scaling)
    command.add_argument("--model", default="fast")
    command.add_argument("--rows", type=int, default=512)
    command.add_argument("--workers", type=int, nargs="+", default=[1, 2])
    (command := commands.add_parser("memory")).set_defaults(measure=memory)
    command.add_argument("--sizes", type=int, nargs="+", default=[1_000, 100_000])
    command.add_argument("--formats", nargs="+", default=["csv", "jsonl", "parquet"])
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        options.measure(Path(scratch), options)
