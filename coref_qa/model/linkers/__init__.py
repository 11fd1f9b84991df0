"""Linkers choose each mention's antecedent."""
