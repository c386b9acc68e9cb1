"""The types in which every table is declared."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pyarrow as pa

ColumnType = Literal["text", "integer", "number", "boolean", "timestamp", "date"]


def lower_end(estimate: str) -> str:
    """The description of the column that starts an estimate's interval."""
    return f"The lower end of the 95% interval for `{estimate}`"


def upper_end(estimate: str) -> str:
    """The description of the column that ends an estimate's interval."""
    return f"The upper end of the 95% interval for `{estimate}`"


@dataclass(frozen=True)
class Column:
    name: str
    type: ColumnType
    description: str
    unit: str = ""
    minimum: float | None = None
    maximum: float | None = None
    required: bool = False
    labels: tuple[str, ...] = ()


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    columns: tuple[Column, ...]
    key: tuple[str, ...] = ()

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    def __getitem__(self, name: str) -> Column:
        return {column.name: column for column in self.columns}[name]

    def arrow_schema(self) -> pa.Schema:
        import pyarrow as pa

        types = {
            "text": pa.string(),
            "integer": pa.int64(),
            "number": pa.float64(),
            "boolean": pa.bool_(),
            "timestamp": pa.timestamp("us", "UTC"),
            "date": pa.date32(),
        }
        fields = [
            pa.field(c.name, types[c.type], metadata={"description": c.description, "unit": c.unit})
            for c in self.columns
        ]
        return pa.schema(fields, metadata={"description": self.description})
