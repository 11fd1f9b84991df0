"""Clusters and a metric from similarities and answers."""
