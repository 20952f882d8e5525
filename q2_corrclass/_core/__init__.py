"""The numerics: arrays in, arrays out. Matrices are samples × features."""
