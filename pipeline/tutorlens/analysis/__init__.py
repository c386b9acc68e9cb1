"""The papers' experiments over a study's tables."""
