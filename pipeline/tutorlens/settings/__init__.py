"""Reading `study.yaml`."""

from collections.abc import Hashable
from typing import Any

import yaml
from pydantic import ValidationError

from tutorlens.errors import TutorlensError
from tutorlens.settings.study import Settings

__all__ = ["Settings", "load_settings", "parse_settings"]


class _TextLoader(yaml.BaseLoader):
    """Leaves scalars as text, and refuses a repeated key, of which YAML would keep the last."""

    def construct_scalar(self, node: Any) -> Any:
        is_null = node.style is None and node.value in {"", "~", "null"}
        return None if is_null else super().construct_scalar(node)

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                problem = "this key is given twice"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def load_settings(content: bytes) -> Settings:
    """The settings in the content of a `study.yaml`, which may be empty."""
    try:
        given = yaml.load(content, _TextLoader) or {}
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise TutorlensError(
            f"study.yaml, line {line}: {error.problem}. Indent with spaces, and put quotes "
            "around a value that starts with *, % or { or holds a colon."
        ) from None
    except yaml.YAMLError:
        raise TutorlensError("study.yaml is not UTF-8 text: save it as UTF-8.") from None
    if not isinstance(given, dict):
        raise TutorlensError("study.yaml: write `key: value` lines, with a space after the colon.")
    return parse_settings(given, "study.yaml")


def parse_settings(given: object, origin: str = "settings") -> Settings:
    try:
        return Settings.model_validate(given)
    except ValidationError as error:
        faults = [
            ": ".join(
                filter(None, [_place(fault["loc"]), fault["msg"].removeprefix("Value error, ")])
            )
            for fault in error.errors()
        ]
        raise TutorlensError("\n".join(f"{origin}: {fault}" for fault in faults)) from None


def _place(location: tuple[int | str, ...]) -> str:
    """Messages reach logs, and the keys under a column's `values` may be students' ids."""
    if location[:1] == ("sources",) and location[2:3] == ("values",):
        location = location[:4]
    return " > ".join(f"entry {at + 1}" if isinstance(at, int) else at for at in location)
