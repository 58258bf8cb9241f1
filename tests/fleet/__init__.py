"""Recordings, and the audit of many."""
