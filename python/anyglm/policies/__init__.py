"""Policies: rules that choose among arms from what a confidence set says of them."""
