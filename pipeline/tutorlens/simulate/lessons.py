"""What the simulated tutors teach, read from the YAML files beside this one."""

from importlib.resources import files

import msgspec


class Question(msgspec.Struct, frozen=True):
    """The last three fields hold the answers that earn each correctness label."""

    topic: str
    ask: str
    hint: str
    correct: tuple[str, ...]
    partial: tuple[str, ...]
    incorrect: tuple[str, ...]


class Lesson(msgspec.Struct, frozen=True):
    """One dialogue's script. `essays` holds a mistaken essay and then a sound one, or nothing."""

    name: str
    opening: str
    questions: tuple[Question, ...]
    essays: tuple[str, ...] = ()


def load_lessons(subject: str) -> tuple[Lesson, ...]:
    script = files("tutorlens.simulate").joinpath(f"{subject}.yaml").read_bytes()
    return msgspec.yaml.decode(script, type=tuple[Lesson, ...])
