"""The QIIME 2 actions: align by ID, call the core, wrap the result."""
