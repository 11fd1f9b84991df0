"""Proposers find the spans that may be mentions."""
