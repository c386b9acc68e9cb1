"""Columns, labels, tables and instruments, each declared once."""
