"""What all parts of `study.yaml` have in common."""

from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from tutorlens.schema.names import fold


class Section(BaseModel):
    """Keys match in any case, an empty value means the default, and an unknown key is an error.

    Every YAML scalar arrives as text, so that `007` and `no` stay as typed.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _match_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        known = {fold(name): name for name in cls.model_fields}
        matched: dict[str, Any] = {}
        for key, value in given.items():
            name = known.get(fold(str(key)))
            if name is None:
                close = get_close_matches(str(key), cls.model_fields, n=1)
                hint = (
                    f"did you mean `{close[0]}`?" if close else f"use {', '.join(known.values())}"
                )
                raise ValueError(f"unknown key `{key}`: {hint}")
            if name in matched:
                raise ValueError(f"`{name}` is given twice")
            matched[name] = value
        return {name: value for name, value in matched.items() if value is not None}


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


# A list of names, or one name without the brackets.
Names = Annotated[tuple[str, ...], BeforeValidator(_listed)]
