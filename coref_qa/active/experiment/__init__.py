"""Simulated annotation: curves, tuning and fine-tuning."""
