"""How fitted models and records are kept on disk."""
