"""Active learning: a resolver from yes/no answers about pairs of mentions."""
