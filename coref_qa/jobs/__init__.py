"""Long runs of ``predict``: in chunks, on several processes, and resumable."""
