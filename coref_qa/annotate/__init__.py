"""The annotation server and its page."""
