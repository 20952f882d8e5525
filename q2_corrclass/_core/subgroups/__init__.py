"""Subgroups without labels, after Chen et al. 2014: biclusters, then one classifier for each."""
