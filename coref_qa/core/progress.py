"""Whether anyone is there to see a progress bar."""

import sys


def watched() -> bool:
    """tqdm's own test misses a notebook, whose error stream is no terminal."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
