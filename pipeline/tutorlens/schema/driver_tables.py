"""The table of drivers, declared by the type of its rows."""

from dataclasses import dataclass
from typing import Annotated, Literal, get_args

from tutorlens.schema.columns import Column, lower_end, upper_end
from tutorlens.schema.records import Coefficient, Count, Flag, Name, Number, Share, Text, table_of

DriverUnit = Literal["student", "occasion", "dialogue"]
_Unit = Annotated[DriverUnit, Column("", "text", "", required=True, labels=get_args(DriverUnit))]

NOT_COLLECTED = "not collected"


@dataclass(frozen=True, kw_only=True)
class Driver:
    """How each dialogue parameter, taken alone, goes with each target within the study's design."""

    target: Annotated[Name, "The outcome, scale or survey item"]
    unit: Annotated[_Unit, "What one row of data is"]
    parameter: Annotated[Name, "The dialogue parameter"]
    formula: Annotated[Name, "How it is taken from the table's columns"]
    n: Annotated[Count, "Rows that have the parameter, the target and its covariates"]
    students: Annotated[Count, "The people behind the `n` rows"]
    b: Annotated[Number, "Points of the target for each unit of `formula`"] = None
    beta: Annotated[Number, "The same in SDs of both. Its interval is for this parameter alone"] = (
        None
    )
    low: Annotated[Number, lower_end("beta")] = None
    high: Annotated[Number, upper_end("beta")] = None
    partial_r: Annotated[Coefficient, "Their correlation, with the design held fixed"] = None
    p: Annotated[Share, "Two-sided p, for this parameter alone"] = None
    p_adjusted: Annotated[Share, "`p` adjusted for all the parameters of this target"] = None
    between_conditions: Annotated[Share, "Its share of variance between versions"] = None
    group: Annotated[Text, "The parameter that leads its finding; null if it is in none"] = None
    named: Annotated[Flag, "Whether the report may name it"] = False
    not_tested: Annotated[Text, "Why it has no test"] = None


DRIVERS = table_of("drivers", Driver, "target", "unit", "parameter")
TABLES = (DRIVERS,)
