"""Classification with known labels: the published and the calibrated rule."""
