"""Statistics on arrays, with nothing about tutoring."""
