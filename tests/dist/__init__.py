"""Tests of what `make dist` gathers."""
