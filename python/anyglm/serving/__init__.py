"""Policies in live use: late rewards, random exploration, and replay of a log."""
