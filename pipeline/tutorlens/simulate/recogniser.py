"""A pretend speech recogniser that drops words, adds words and hears similar-sounding ones."""

from random import Random

_SOUNDS_LIKE = {
    "acceleration": ("exploration", "a celebration"), "act": ("at", "fact"), "adult": ("a dull",),
    "and": ("in", "an"), "are": ("our", "or"), "backward": ("back word", "awkward"),
    "ball": ("fall", "all"), "bigger": ("figure",), "bodies": ("body is",), "child": ("tiled",),
    "constant": ("instant", "content"), "decreases": ("increases",), "down": ("done", "town"),
    "direction": ("correction", "the reaction"), "eight": ("weight", "late"),
    "equal": ("sequel", "evil"), "first": ("force", "thirst"), "force": ("fours", "course"),
    "forward": ("four word", "toward"), "friction": ("fraction", "fiction"), "guess": ("gas",),
    "gravity": ("cavity", "grab it"), "hand": ("and",), "i": ("a", "eye"), "is": ("as", "his"),
    "increases": ("decreases",), "inertia": ("in her shot",), "it": ("at", "eight"),
    "law": ("low", "saw"), "mass": ("math", "mess"), "maybe": ("may be",), "my": ("by",),
    "net": ("not", "that"), "nine": ("line", "none"), "none": ("one", "nine"),
    "normal": ("formal", "no more"), "of": ("off",), "one": ("on", "when"),
    "opposite": ("deposit", "up is it"), "parabola": ("parable",), "point": ("joint",),
    "pull": ("pool", "full"), "same": ("seem", "sane"), "size": ("sides",), "speed": ("feed",),
    "stays": ("says", "days"), "steel": ("still",), "straight": ("strait", "rate"),
    "tension": ("attention", "ten shin"), "the": ("a", "that"), "there": ("their", "where"),
    "they": ("day", "the"), "think": ("thing", "sink"), "third": ("heard",), "um": ("on", "some"),
    "up": ("of",), "weight": ("wait", "eight"), "zero": ("hero", "narrow"),
}  # fmt: skip
# A recogniser falls back on the short words that its language model favours.
_LIKELY_WORDS = ("the", "a", "is", "it", "in", "to", "force", "and")
_DROPPED, _ADDED = 0.22, 0.13


def recognise(words: list[str], error_rate: float, random: Random) -> list[str]:
    """What is heard when each word goes wrong with probability `error_rate`."""
    heard = []
    for word in words:
        if random.random() >= error_rate:
            heard.append(word)
            continue
        mishap = random.random()
        if mishap < _ADDED:
            heard += [random.choice(_LIKELY_WORDS), word]
        elif mishap >= _ADDED + _DROPPED:
            heard += random.choice(_SOUNDS_LIKE.get(word, _LIKELY_WORDS)).split()
    return heard
