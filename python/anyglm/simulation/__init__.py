"""Environments, and one run of one policy in one of them."""
