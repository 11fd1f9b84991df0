"""How alike two mentions are."""
