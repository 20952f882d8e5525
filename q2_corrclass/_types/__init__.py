"""Semantic types, their formats, and the records that they hold."""
