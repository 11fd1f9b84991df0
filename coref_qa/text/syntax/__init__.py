"""Dependency parses, and the phrases in them."""
