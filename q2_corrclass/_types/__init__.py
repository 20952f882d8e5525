"""Semantic types and their formats."""
