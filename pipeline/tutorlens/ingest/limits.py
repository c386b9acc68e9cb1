"""The sizes beyond which input is refused. All are far above real use."""

CELL_BYTES = 1_000_000
TURN_WORDS = 50_000
JSON_DEPTH = 100
ROW_BYTES = 64_000_000
ID_CHARACTERS = 1000
