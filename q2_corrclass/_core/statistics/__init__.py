"""Scores, intervals and tests. Reports only draw what these compute."""
