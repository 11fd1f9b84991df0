"""The text with mentions replaced by what they stand for."""
