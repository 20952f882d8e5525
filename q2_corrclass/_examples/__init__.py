"""The actions' usage examples, and the small simulated studies that they run on."""
