"""Parquet in and Parquet out, on a Ray cluster. See docs/ray.md.

python scripts/resolve_with_ray.py texts/ resolved/ --model fast --workers 64
"""

import argparse
import os
import site
import sys
import tempfile
from pathlib import Path

from huggingface_hub.constants import HF_HOME

from coref_qa import ColumnResolver
from coref_qa.api.rewriting import MIN_CONFIDENCE


def keep_ray_on_this_machine(home: str) -> None:
    """Call before ray is imported.

    Even with usage statistics off, Ray asks the clouds' metadata servers where it is running, unless a file
    in the home folder tells it. And it finds its own address by routing to a public one.
    """
    Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    os.environ.update(HF_HOME=HF_HOME, PYTHONUSERBASE=site.getuserbase(), HOME=home)
    os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    add = parser.add_argument
    add("source", help="a Parquet file or a folder of them, which every node can read")
    add("target", help="a new folder, which every node can write")
    add("--model", default="default")
    add("--text-field", default="text")
    add("--min-confidence", type=float, default=MIN_CONFIDENCE)
    add("--workers", type=int, default=2, help="copies of the model, on one core each")
    add("--gpus", type=float, default=0, help="for each worker")
    add("--block-rows", type=int, default=2048, help="of one task and one output file")
    add("--local", action="store_true", help="start a cluster on this machine, and join none")
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as home:
        if options.local:
            keep_ray_on_this_machine(home)
        try:
            import ray
        except ModuleNotFoundError:
            sys.exit('this script needs Ray: pip install "coref-qa[ray]"')
        if options.local:
            # One core more than the workers hold, or nothing could be read or written.
            ray.init(address="local", num_cpus=options.workers + 1, include_dashboard=False)
        else:
            ray.init(address="auto")
        # Ray sizes its blocks by bytes, and one of them would be hours of work for a single worker.
        rows = ray.data.read_parquet(options.source).repartition(target_num_rows_per_block=options.block_rows)
        rows.map_batches(
            ColumnResolver,
            fn_constructor_args=[options.model],
            fn_constructor_kwargs={
                "text_field": options.text_field,
                "min_confidence": options.min_confidence,
            },
            batch_format="pyarrow",  # keeps every column's type
            batch_size=min(64, options.block_rows),
            compute=ray.data.ActorPoolStrategy(size=options.workers),
            num_cpus=1,
            num_gpus=options.gpus,
        ).write_parquet(options.target, mode=ray.data.SaveMode.ERROR)
        ray.shutdown()


if __name__ == "__main__":
    main()
