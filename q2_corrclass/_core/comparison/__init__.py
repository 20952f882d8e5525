"""Whether two groups differ in correlation structure."""
