"""The archive, what is stale, locking and atomic publishing."""
