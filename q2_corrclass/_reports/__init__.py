"""Pages that draw the core's records. They read no input and compute no test."""
