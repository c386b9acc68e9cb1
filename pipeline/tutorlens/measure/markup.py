"""Text as a reader saw it or a listener heard it: without tags, markup and hidden reasoning.

Each rule is a regular expression that Polars runs over only the texts that could match it. The
rules that fit within one piece between spaces are in `notation`.
"""

from collections.abc import Callable, Iterable
from functools import partial, reduce
from operator import or_
from typing import Literal, NamedTuple

import polars as pl

# None stands for text that may be either.
Modality = Literal["spoken", "typed"] | None


class Rule(NamedTuple):
    """In the texts that contain `trigger`, each `pattern` becomes `replacement`."""

    trigger: str
    pattern: str
    replacement: str = " "

    def apply(self, texts: pl.Series) -> pl.Series:
        return _changed_where(
            self.trigger, texts, lambda some: some.str.replace_all(self.pattern, self.replacement)
        )


class _Rare(NamedTuple):
    """Rules that change no text without `trigger`, so that one search passes over most texts."""

    trigger: str
    rules: tuple[Rule, ...]

    def apply(self, texts: pl.Series) -> pl.Series:
        return _changed_where(self.trigger, texts, partial(_applied, self.rules))


def _changed_where(
    trigger: str, texts: pl.Series, change: Callable[[pl.Series], pl.Series]
) -> pl.Series:
    places = texts.str.contains(trigger).arg_true()
    return texts.clone().scatter(places, change(texts.gather(places))) if len(places) else texts


def _applied(rules: Iterable[Rule | _Rare], texts: pl.Series) -> pl.Series:
    for rule in rules:
        texts = rule.apply(texts)
    return texts


def _outside_code(trigger: str, pattern: str, replacement: str = " ") -> Rule:
    """A rule that leaves Markdown's code alone, since code is shown as it was written."""
    return Rule(trigger, rf"(?<code>(?s:```.*?```)|`[^`\n]+`)|{pattern}", "${code}" + replacement)


def _any_of(names: str) -> str:
    return f"(?i:{'|'.join(names.split())})"


_REASONING = "think thinking thought thoughts reasoning reflection scratchpad inner_monologue"
_ANY_REASONING = _any_of(_REASONING)
_UNSEEN_ELEMENTS = f"{_REASONING} tool_call script style head annotation"
# Each stretch that nobody sees, by its opening and its close.
_UNSEEN = {
    **{rf"<{name}(?:\s[^<>]*)?>": rf"</{name}>" for name in _UNSEEN_ELEMENTS.split()},
    "<!--": "-->",
    "<details type=.reasoning": "</details>",
    r"<\|channel\|>analysis": r"<\|end\|>",
    r"<\|begin_of_thought\|>": r"<\|end_of_thought\|>",
    r"\[think\]": r"\[/think\]",
}
# A no-break space is a space, except within a number.
_NO_BREAK = Rule("\u00a0", r"([0-9](?:\xA0[0-9]{3})+[0-9.,]*)|\xA0", "$1 ")
_HIDDEN = (
    # A reply may be cut off inside its reasoning, and a chat template may have opened it.
    Rule(f"<{_ANY_REASONING}>", rf"(?s)\A\s*<{_ANY_REASONING}>.*?(?:</{_ANY_REASONING}>|\z)"),
    _outside_code(
        _any_of(" ".join(_UNSEEN.values())),
        "|".join(rf"(?is:{opening}.*?(?:{close}|\z))" for opening, close in _UNSEEN.items()),
    ),
    Rule("</think", r"(?s)\A[^`]*?</think(?:ing)?>"),
    Rule(r"<[|!?]", r"<\|(?:start|im_start|channel)\|>[a-z]*|<\|[^<>|\s]*\|>|<[!?]\w[^<>]*>"),
)

_ATTRIBUTE = r"""\s+[\w:-]+\s*=\s*(?:"[^"]*"|'[^']*'|[^\s"'<>]+)"""
_ATTRIBUTES = rf"(?:{_ATTRIBUTE}(?:{_ATTRIBUTE}|\s+[a-z-]+)*)?\s*"
_WITHIN_WORDS = _any_of("a b i u s em strong span mark sub sup small code font del ins abbr kbd")
_BETWEEN_WORDS = _any_of("p br hr li ul ol tr td th div h[1-6] img table body html")
_NAME = r"[A-Za-z][\w:.-]*"
_HTML = (
    Rule("<su[bp]>", r"<sup>([-−]?[0-9]+)</sup>", "^{$1}"),
    _outside_code("<[/A-Za-z]", rf"</?{_WITHIN_WORDS}{_ATTRIBUTES}>", ""),
    # Where some tag is closed, every name in angle brackets is a tag.
    _outside_code("</", rf"</?{_NAME}{_ATTRIBUTES}>"),
    _outside_code(
        "<[A-Za-z]",
        rf"<{_BETWEEN_WORDS}\s*>|<{_NAME}(?:{_ATTRIBUTE}{_ATTRIBUTES}/?|\s*/)>",
    ),
)

_ADDRESS = r"""\((?:[^\s()]|\([^\s()]*\))*(?:\s+["'][^\n)]*["'])?\)"""
_LINK_TEXT = r"(?:[^\[\]\n]|\[[^\[\]\n]*\])*"
_TABLE_RULE = r"\|[ :]*-+[ :]*\||--[ :]*\|[ :]*--|\| *:?---"
_LIST_MARKER = r"(?:[0-9]{1,3}[.)]|\+|[-*] +\[[ xX]\])[ \t]+"
_LINE_MARKER = (
    rf"[ \t]*(?:(?:>[ \t]*)+(?:{_LIST_MARKER})?|{_LIST_MARKER}"
    r"|(?m:(?:```|~~~)[`~]*[A-Za-z0-9+#-]*[ \r]*$|==+[ \r]*$))"
)
_LINKS = (
    _outside_code(r"!\[", rf"!\[{_LINK_TEXT}\]{_ADDRESS}"),
    _outside_code(r"\]\(", rf"\[(?<seen>{_LINK_TEXT})\]{_ADDRESS}", "${seen}"),
    Rule(r"\]: +\S*[/#]", r"(?m)^ *\[[^\]\n]+\]: +\S*[/#].*$|\[([^\[\]\n]+)\]\[[\w -]*\]", "$1"),
    Rule(r"\[\^", r"\[\^\w+\]"),
    # OpenAI's file search cites a source like this, and a page shows it as a footnote.
    Rule("†", "【[^【】†]*†[^【】]*】"),
)
_LINES = (
    Rule(r"\n", rf"\n{_LINE_MARKER}", "\n"),
    # One line that starts with a number or a sign is an answer, and not a list.
    Rule(rf"\A{_LINE_MARKER}.*\n", rf"\A{_LINE_MARKER}"),
    Rule(r"\A> \p{L}\p{L}", r"\A>"),
)

# Sounds that transcribers and recognisers note, as in [background noise] or (laughs softly).
_SOUND = _any_of(
    "noises? sil silence pauses? music applause laugh laughter cough breath sigh sniff sneeze "
    "unk unknown_word spn nsn unin unclear hesitation filler overlap blank_audio no.speech "
    "background.speech foreign.language beep ringing rings lipsmack chatter talking slams "
    "knocking typing beeps tv.noise"
)
_SOUND_THAT_LEADS = _any_of(
    "inaudible unintelligible indistinct indiscernible cross.?talk laughs laughing chuckles? "
    "giggles? coughs coughing sighs sighing sniffs sneezes yawns gasps groans breathing mumbles "
    "mumbling whispers whispering overlapping clears.throat clearing.throat"
)
_CLOCK = r"[0-9]+:[0-9][0-9](?::[0-9][0-9])?(?:[.,][0-9]+)?"
_NOTE = (
    rf" ?(?:(?:[\w.]{{4,}}[ _-]){{0,2}}{_SOUND}"
    rf"|(?:\w+[ _-]){{0,2}}{_SOUND_THAT_LEADS}(?:[ _-][a-z]+){{0,3}})"
    r"(?:[ ,:]+[0-9][0-9:.-]* ?(?:s|secs?|seconds)?)? ?"
)
_BRACKETED_NOTE = rf"\({_NOTE}\)|\{{{_NOTE}\}}"
_SOUNDS = (
    Rule(r"[\[<]", rf"\[(?:{_NOTE}|{_CLOCK})\]|<(?:{_NOTE}|{_CLOCK}|[A-Z_]{{3,}}|static)>"),
    Rule(_BRACKETED_NOTE, _BRACKETED_NOTE),
    Rule("%[A-Za-z]", r"%(?:[A-Z]{2,}|hesitation)"),
)
_WORD = r"\p{L}[\p{L}\p{M}_'’-]+"
_ANY_NOTE = (
    rf"\[ ?[*_]?{_WORD}[0-9]*(?:[ ,:]+[\w:.'’-]+){{0,5}}[.?*]* ?\]|<{_WORD}(?: {_WORD}){{0,3}}>"
)
# The alternatives of a reference, as sclite writes them: { the / a / @ }
ALTERNATION = r"\{([^{}/]*)/[^{}]*\}"
_SPEECH = (
    # Captions, and recognisers that learnt from them, mark a new speaker so.
    Rule(">>", r"(\A\s*|[.?!]\s+)>>+", "$1"),
    Rule(r"\*|\+\+", rf"\*{_SOUND_THAT_LEADS}\*|\+\+{_WORD}\+\+"),
    Rule(r"[\[<]", rf"(\A|[^\w\]])(?:{_ANY_NOTE})+", "$1 "),
    # Conversation analysts time a pause so: (0.5)
    Rule(r"\(", r"(\A|\s)\([0-9]{1,2}\.[0-9]\)", "$1"),
    Rule(r"\{", rf"(\A|\s){ALTERNATION}", "$1$2"),
)

_LEFT = r"[0-9]\p{L}?|[)}²³=]|(?:\A|[^\p{L}'’])\p{L}"
_RIGHT = r"-?\.?[0-9]|[(\\]|[\p{L}--[aI]](?:\z|[^\p{L}'’-])|a(?:\z|[^\p{L} ]| [^\p{L}])"
_MINUS = Rule(f" [-–] (?:{_RIGHT})", rf"({_LEFT}) [-–] ({_RIGHT})", "$1 − $2")
_TIMES = Rule(r" \* ", rf"({_LEFT}) \* ({_RIGHT})", "$1 × $2")
_OVER = Rule(" / ", r"([0-9]) / ([0-9])", "$1 ÷ $2")
_OPERATORS = (
    # Before a name, as in 21 - 24 High Street, two numbers are a range.
    Rule(" [-–] [0-9]", r"([0-9]) [-–] ([0-9]+ \p{Lu}\p{Ll})", "$1-$2"),
    # Each runs twice, because the middle of 5 - 3 - 1 belongs to two matches.
    *(_MINUS, _TIMES, _OVER) * 2,
)
_PUNCTUATION = (
    _Rare(" [-–*/] ", _OPERATORS),
    Rule(_TABLE_RULE, r"\|"),
    Rule(
        r"</?\p{L}", rf"<(/?\p{{L}}+|{_WORD}(?:,? [\p{{L}}'’]+)+[.?!]?|https?://[^\s<>]+)>", " $1 "
    ),
)

_MARKUP = (
    _NO_BREAK,
    _Rare(r"<|-->|\[/", (*_HIDDEN, *_HTML)),
    _Rare(r"[\[\]†]", _LINKS),
    *_LINES,
)
_RULES: dict[object, tuple[Rule | _Rare, ...]] = {
    "typed": (*_MARKUP, *_PUNCTUATION),
    None: (*_MARKUP, *_SOUNDS, *_PUNCTUATION),
    "spoken": (*_MARKUP, *_SOUNDS, *_SPEECH, *_PUNCTUATION),
}
# Few enough first bytes for each to be searched many bytes at a time. None is a space.
_MAY_HAVE_MARKUP = (r"[<>\[({%|*\n]", r"[†\xA0]|[-–/] |\+\+")


def visible_text(texts: pl.Series, modality: Modality | pl.Series = None) -> pl.Series:
    """The texts with their punctuation, and without what nobody saw or heard.

    In speech any short note in square or angle brackets is a tag, and in typed text none is.
    Where the modality is not known, only the names of sounds are. A series gives each text's.

    >>> texts = pl.Series(["<think>Easy?</think>See [this](https://a.org/?b).", "[long story] Hi"])
    >>> visible_text(texts).str.strip_chars().to_list()
    ['See this.', '[long story] Hi']
    >>> visible_text(texts, "spoken")[1].strip()
    'Hi'
    """
    places = reduce(or_, map(texts.str.contains, _MAY_HAVE_MARKUP)).arg_true()
    if places.is_empty():
        return texts
    given = modality.gather(places) if isinstance(modality, pl.Series) else modality
    texts = texts.clone()
    for (which,), some in pl.select(at=places, modality=pl.lit(given)).group_by("modality"):
        texts.scatter(some["at"], _applied(_RULES[which], texts.gather(some["at"])))
    return texts
