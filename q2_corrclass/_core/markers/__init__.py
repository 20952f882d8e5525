"""Marker panels, and the features behind each prediction."""
