"""Confidence sets that hold at all times."""
