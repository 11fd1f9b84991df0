"""Views of a resolved document, from plain values."""
