"""Scoring a model on corpora and on probes."""
