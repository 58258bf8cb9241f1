"""Holds the names of tests/data/released.yaml."""
