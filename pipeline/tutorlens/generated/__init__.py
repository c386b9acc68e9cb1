"""The files in `schemas/` and the data dictionary, written from the declarations in `schema/`."""

from tutorlens.analysis.registry import trained_tables
from tutorlens.generated.dictionary import data_dictionary
from tutorlens.generated.schemas import schema_files
from tutorlens.settings import Settings


def generated_files() -> dict[str, str]:
    """Each file's content, by its path in the repository."""
    catalogue = Settings().catalogue
    published = (*catalogue.built.values(), *trained_tables().values())
    return {
        **schema_files(catalogue, published),
        "docs/data-dictionary.md": data_dictionary(catalogue, published),
    }
