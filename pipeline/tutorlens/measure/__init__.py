"""Raw cells to turns, counts and parameters. No I/O."""
