"""Devices, precisions and the arithmetic that is fastest on them."""
