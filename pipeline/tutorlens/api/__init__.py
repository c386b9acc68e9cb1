"""The Python interface, whose names `tutorlens` itself exports."""
