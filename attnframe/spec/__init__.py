"""Specs: reading them, merging them and validating them."""
