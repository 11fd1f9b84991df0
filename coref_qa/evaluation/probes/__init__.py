"""Pronoun and bias benchmarks: ask about each item's pronoun, and see which candidate its cluster holds."""
