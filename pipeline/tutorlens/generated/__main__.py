"""`python -m tutorlens.generated REPOSITORY` rewrites the generated files."""

import sys
from pathlib import Path

from tutorlens.generated import generated_files

if __name__ == "__main__":
    for name, content in generated_files().items():
        path = Path(sys.argv[1]) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content, encoding="utf-8")
