"""Actions whose outputs have q2-sample-classifier's types. They load only where those exist."""
