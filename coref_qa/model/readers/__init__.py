"""Readers score spans of a passage as answers to a mention's query."""
