"""What a word is. Texts are split at white space, and only the distinct pieces are normalised."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np
import polars as pl
import pyarrow as pa
from numpy.typing import NDArray

from tutorlens.errors import TutorlensError
from tutorlens.measure import kernels
from tutorlens.measure.markup import Modality, Rule, visible_text
from tutorlens.measure.notation import plain_notation
from tutorlens.settings.study import WordSettings

_UNSPACED = "".join(
    rf"\p{{scx={script}}}"
    for script in ("Han", "Hiragana", "Katakana", "Thai", "Lao", "Khmer", "Myanmar")
)
_LETTER = rf"[[\p{{L}}\p{{N}}--[{_UNSPACED}]]ʼ]"
_NUMBER = r"\d+(?:[./]\d+)*"
_WORD = (
    rf"(?:[−+]?{_NUMBER}|−?{_LETTER})(?:{_NUMBER}|{_LETTER}|[\p{{M}}⁺⁻])*"
    r"|[\p{L}\p{N}]\p{M}*|\p{Sm}"
)
_APOSTROPHE = "['’‘ʼ`´＇]"
# This apostrophe is one of the letters, so it stays within its word.
_INNER_APOSTROPHE = "ʼ"
_INVISIBLE = r"[[\p{Cf}--\u200b]\p{Variation_Selector}]"
_FRACTIONS = {"½": " 1/2", "⅓": " 1/3", "⅔": " 2/3", "¼": " 1/4", "¾": " 3/4", "⁄": "/"}
_OPERAND = r"[0-9)²³]|(?:^|\P{L})\p{L}"
# After these rules a minus is U+2212, and any hyphen that is left is punctuation.
_SIGNS = (
    Rule(r"\.", r"([\p{L}\p{M}])\.|\.\.+", "$1 "),
    Rule(r"\.[0-9]", r"(^|[^0-9])\.([0-9])", "${1}0.$2"),
    Rule(r"\.[0-9]*0", r"([0-9]\.[0-9]*[1-9])0+($|[^0-9])|([0-9])\.0+($|[^0-9])", "$1$2$3$4"),
    Rule("=.*-|-.*=", rf"({_OPERAND})-([0-9(]|\p{{L}}(?:$|\P{{L}}))", "$1−$2"),
    Rule("-", r"(^|[^\p{L}\p{M}\p{N})-])-([0-9(]|\p{L}\p{L}?(?:$|[^\p{L}ʼ-]))", "$1−$2"),
    Rule("[−+]", r"([\p{L}\p{M}\p{N})])([−+]+)", "$1 $2 "),
)
_FRAGMENTS = Rule("-", r"[\p{L}\p{M}ʼ]+-[.,;:!?)\s]*$|^-\p{L}{3,}")
# Without its apostrophe, each of these is a word of its own.
_CONTRACTIONS = (
    "weʼll",
    "iʼll",
    "heʼll",
    "sheʼll",
    "weʼre",
    "weʼd",
    "sheʼd",
    "iʼd",
    "itʼs",
    "letʼs",
)
# Most pieces are one word with perhaps a stop after it, and need none of the rules above.
_STOPS = ".,;:!?"
_LATIN = "A-Za-zÀ-ÖØ-öø-ÿ"
_PLAIN = rf"^[{_LATIN}]+$"
_DEFAULT_RULES = WordSettings()
_TABLE_BITS = 18


@dataclass(frozen=True)
class Words:
    """The words of many texts, stored once for each distinct piece between spaces.

    Text `i` is the pieces `pieces[offsets[i]:offsets[i + 1]]`. Piece `p` is written `written[p]`,
    and has the words `words[p]`.
    """

    offsets: NDArray[np.int64]
    pieces: NDArray[np.int32]
    written: pl.Series
    words: pa.LargeListArray

    def totals(self, by_piece: NDArray[np.integer | np.bool_]) -> NDArray[np.int64]:
        """For each text, the sum over its pieces of a number given for each distinct piece."""
        return kernels.sum_by_text(self.offsets, self.pieces, by_piece.astype(np.int32))

    def counts(self) -> NDArray[np.int64]:
        """The number of words in each text."""
        return np.diff(self.starts)

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """The number of words before each text, followed by the total."""
        return np.concatenate([[0], self.totals(np.diff(self.words.offsets)).cumsum()])

    @cached_property
    def numbered(self) -> tuple[NDArray[np.int64], NDArray[np.int32], int]:
        """The `starts`, all the texts' words as numbers, and how many numbers there are."""
        encoded = self.words.flatten().dictionary_encode()
        by_piece = np.array(self.words.offsets), np.array(encoded.indices)
        numbers = kernels.expand(self.pieces, *by_piece, self.starts[-1])
        return self.starts, numbers, len(encoded.dictionary)

    def lists(self) -> pl.Series:
        """Each text's words, as a column of lists."""
        flat = self.words.take(self.pieces).flatten()
        return pl.Series(pa.LargeListArray.from_arrays(self.starts, flat))

    def sentences(self) -> list[list[str]]:
        """Each text's words, as Python lists."""
        return self.lists().to_list()

    def take(self, texts: NDArray[np.intp]) -> Words:
        """The words of the texts at these places."""
        chosen = pa.LargeListArray.from_arrays(self.offsets, self.pieces).take(texts)
        return replace(self, offsets=np.array(chosen.offsets), pieces=np.array(chosen.values))


def split_words(
    texts: pl.Series, rules: WordSettings = _DEFAULT_RULES, modality: Modality | pl.Series = None
) -> Words:
    """The words that a reader saw or a listener heard in each text. A null text has none.

    >>> split_words(pl.Series(["It's **-9.8**!", None])).sentences()
    [['its', '-9.8'], []]
    """
    offsets, pieces, written = _cut(visible_text(texts.fill_null(""), modality))
    words = _normalised(written, rules)
    if rules.ignore or rules.spellings:
        words = _respelled(pl.Series(words), rules).to_arrow()
    return Words(offsets, pieces, written, words)


def _cut(texts: pl.Series) -> tuple[NDArray[np.int64], NDArray[np.int32], pl.Series]:
    """The number of pieces before each text, the pieces as numbers, and each number's piece."""
    # The kernel reads 8 bytes at a time, and may go that far past the last text.
    _, text_starts, content = pl.concat([texts, pl.Series([" " * 8])]).to_arrow().buffers()
    starts = np.frombuffer(text_starts, np.int64, len(texts) + 1)
    utf8 = np.frombuffer(content, np.uint8, starts[-1] + 8)
    eights = np.ndarray(len(utf8) - 7, "<i8", utf8, strides=1)
    # NumPy takes large arrays from the system in large pages, which Numba does not.
    pieces = np.empty((len(utf8) + len(starts)) // 2, np.int32)
    for bits in count(min(_TABLE_BITS, len(utf8).bit_length() + 2), 2):
        table = np.zeros(2**bits, kernels.SLOT)
        offsets, bounds, spelled = kernels.cut_pieces(utf8, eights, starts, table, pieces)
        if len(offsets):
            break
    written = pa.LargeStringArray.from_buffers(
        len(bounds) - 1, *map(pa.py_buffer, (bounds, spelled))
    )
    return offsets, pieces[: offsets[-1]], pl.Series(written)


def _normalised(pieces: pl.Series, rules: WordSettings) -> pa.LargeListArray:
    """The words of each piece. They keep their inner apostrophes if they will be respelled."""
    bare = pieces.str.to_lowercase().str.strip_chars(f'{_STOPS}()"*`')
    single = pa.LargeListArray.from_arrays(np.arange(len(bare) + 1), bare.to_arrow())
    others = (~bare.str.contains(_PLAIN)).arg_true().to_numpy()
    if not len(others):
        return single
    places = np.arange(len(single))
    places[others] = len(single) + np.arange(len(others))
    several = _words_of_any_piece(pieces.gather(others), rules).to_arrow()
    return pa.concat_arrays([single, several]).take(places)


def _words_of_any_piece(pieces: pl.Series, rules: WordSettings) -> pl.Series:
    text = plain_notation(pieces, rules.language).str.to_lowercase().str.normalize("NFC")
    text = text.str.replace_all(_INVISIBLE, "").str.replace_many(_FRACTIONS)
    if rules.ignore or rules.spellings:
        text = text.str.replace_all(_INNER_APOSTROPHE, "'").str.replace_all(
            rf"({_LETTER}){_APOSTROPHE}(\p{{L}})", f"${{1}}{_INNER_APOSTROPHE}$2"
        )
        text = text.str.replace_all(_APOSTROPHE.replace(_INNER_APOSTROPHE, ""), "")
    else:
        text = text.str.replace_all(_APOSTROPHE, "")
    text = text.str.replace_all("[‐‑‒–﹣－]", "-")
    for rule in (*([_FRAGMENTS] if rules.fragments == "ignore" else []), *_SIGNS):
        text = rule.apply(text)
    return text.str.extract_all(_WORD).list.eval(pl.element().str.replace("−", "-", literal=True))


def _respelled(words: pl.Series, rules: WordSettings) -> pl.Series:
    """The words with the study's `spellings` put in, and without apostrophes or ignored words."""

    def words_of(text: str) -> list[str]:
        counted = rules.model_copy(update={"fragments": "count"})
        return list(_words_of_any_piece(pl.Series([text]), counted)[0])

    replacements = {}
    for spelling, other in [*rules.spellings.items(), *((word, "") for word in rules.ignore)]:
        one, several = words_of(spelling), words_of(other)
        if len(one) > 1 and len(several) == 1:
            one, several = several, one
        if len(one) != 1:
            raise TutorlensError(
                f"study.yaml: words: `{spelling}` must be one word, or a spelling of one word. "
                "A hyphen separates words, so to ignore `uh-huh` list `uh` and `huh`."
            )
        replacements[one[0]] = several
    # Equal to something that is itself equated or ignored.
    settled = {
        word: " ".join(final for step in steps for final in replacements.get(step, [step]))
        for word, steps in replacements.items()
    }
    word = pl.element()
    as_written = word.is_in([*settled, *_CONTRACTIONS])
    spelled = pl.when(as_written).then(word).otherwise(word.str.replace_all(_INNER_APOSTROPHE, ""))
    respelled = words.list.eval(spelled.replace(settled)).list.join(" ")
    return respelled.str.replace_all(_INNER_APOSTROPHE, "").str.extract_all(r"\S+")
