"""Words are what a reader saw or a listener heard."""

import html
import itertools
import re

import jiwer
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from tutorlens import TutorlensError, word_errors
from tutorlens.measure.recognition import compared_words
from tutorlens.measure.words import split_words

WRITTEN = {
    "<think>They confuse mass and weight</think>Is weight a force?": "is weight a force",
    "<Thinking>\nx < 3?\n</Thinking>\nWhy? <reasoning>a</reasoning>So": "why so",
    "They confuse them.</think>Is it?": "is it",
    "<think>The reply was cut off at x < 3": "",
    "<|channel|>analysis<|message|>Hm.<|end|><|channel|>final<|message|>Yes": "yes",
    "Models write `<think>` and `</think>`.": "models write think and think",
    "<p>Good job.</p><p>Try again&nbsp;now.</p>": "good job try again now",
    '<div class="a b">one<br>two<img src="x.png" alt="no"></div><!-- no -->': "one two",
    "<style>p { color: red }</style><b>un</b>happy &amp; x &lt; 3": "unhappy x < 3",
    "<ul><li>one<li>two</ul> m<sup>2</sup> H<sub>2</sub>O": "one two m² h2o",
    "Use the `<p>` tag": "use the p tag",
    "Read [the next chapter](https://example.org/a/b?x=1) first.": "read the next chapter first",
    'See [it](https://a.org/F_(physics) "Force") ![a plot](plot.png) now': "see it now",
    "看https://a.org/力，为何？": "看 url 为 何",
    "See [it][1].\n\n[1]: https://a.org/b/c": "see it",
    "See https://example.org/a/b?x=1 or <https://a.org/b>": "see url or url",
    "| mass | speed |\n|---|:-:|\n| 2 | 3 |": "mass speed 2 3",
    "mass | speed\n--- | ---\n2 | 3": "mass speed 2 3",
    "# Steps\n1. Add 2\n- 3 more": "steps add 2 3 more",
    "+ **then** _stop_\n> ~~no~~\n- [x] ok": "then stop no ok",
    "4. Because it doubles": "4 because it doubles",
    "```python\nprint(x)\n```": "print x",
    "It falls【4:0†notes.pdf】. 【Hint】 why": "it falls hint why",
    "**Newton**'s law": "newtons law",
    r"So \( v = \frac{d}{t} \) here.": "so v = d t here",
    r"$$E = \tfrac{1}{2} m v^{2}$$": "e = 1/2 m v²",
    r"$2\pi \times \sqrt{x_1} \leq 9.8\,\text{m/s}^2$": "2π × √ x₁ ≤ 9.8 m s ²",
    r"\begin{align} \left( \sin\theta \right) &= \mathbf{F} \\ \end{align}": "sin θ = f",
    r"It costs $5 or $6, in C:\Users\me": "it costs 5 or 6 in c users me",
    "[I think the answer is four because it doubles]": (
        "i think the answer is four because it doubles"
    ),
    "[no idea] <your name> (static friction)": "no idea your name static friction",
    "at 21 - 24 High Street": "at 21 24 high street",
    "(in the music)": "in the music",
    "use arr[i] and List<int> here": "use arr i and list int here",
    "if x<y and z>2": "if x < y and z > 2",
    "it fell - and then - it's - 3 - a guess": "it fell and then its 3 a guess",
    "5 - 3 - x, 2x – y, (a) - b, 2 * 3, y=x-3": "5 - 3 - x 2x - y a - b 2 × 3 y = x - 3",
    "F = -kx, an x-ray, 3-4 days": "f = -kx an x ray 3 4 days",
    "1,000,000 and 1,2,300 and 12,34 and ½": "1000000 and 1 2 300 and 12 34 and 1/2",
    "<UNIN/> so <UNSURE>it</UNSURE> (laughs) [background noise] fell": "so it fell",
}


def test_written_text_counts_as_rendered():
    texts = pl.Series(list(WRITTEN))
    found = split_words(texts).sentences()
    assert dict(zip(WRITTEN, map(" ".join, found), strict=True)) == WRITTEN
    assert split_words(texts).counts().tolist() == list(map(len, found))


def test_what_is_known_to_be_typed_has_no_tags():
    texts = pl.Series(["error (noise) [pause]"])
    assert [split_words(texts, modality=m).counts()[0] for m in ("typed", None, "spoken")] == [
        3,
        1,
        1,
    ]


def test_the_mark_of_a_new_speaker_is_no_word():
    heard = split_words(pl.Series([">> It fell. >> Why", "m >> n"]), modality="spoken")
    assert heard.sentences() == [["it", "fell", "why"], ["m", ">", ">", "n"]]


PHRASES = st.lists(st.sampled_from(["mass", "it", "falls", "Why", "42"]), min_size=1, max_size=3)
INLINE = st.builds(
    lambda shape, words: shape.format(" ".join(words)),
    st.sampled_from(
        ["{}", "**{}**", "_{}_", "`{}`", "~~{}~~", "[{}](http://a.org/b?c=1)", "<em>{}</em>"]
    ),
    PHRASES,
)
BLOCKS = st.builds(
    lambda shape, parts: shape.format(" ".join(parts)),
    st.sampled_from(
        [
            *("So {}.", "## {}", "> So {}", "- {0}\n  - {0}", "1. {0}\n2. {0}", "{}\n===", "---"),
            *("| {0} | b |\n|--|--|\n| c | {0} |", "```js\nlet x\n```", "<div>text</div>"),
        ]
    ),
    st.lists(INLINE, min_size=1, max_size=3),
)


@settings(max_examples=20)
@given(st.lists(st.lists(BLOCKS, min_size=1, max_size=5).map("\n\n".join), min_size=1, max_size=9))
def test_markdown_has_the_words_that_a_renderer_shows(replies):
    renderer = MarkdownIt().enable(["table", "strikethrough"])
    shown = [html.unescape(re.sub("<[^>]*>", " ", renderer.render(reply))) for reply in replies]
    expected = [re.findall(r"\w+", text.lower()) for text in shown]
    assert split_words(pl.Series(replies)).sentences() == expected


TAGS = [
    *("[inaudible 00:01:23]", "<long pause>", "(laughs)", "(%HESITATION)", "((coughs))"),
    *("[door slams]", "[BLANK_AUDIO]", "{breath}", "(clears throat)", "[00:01:02]", "<unk>"),
    *("<pause dur='2'/>", "[student writes on the board]", "(pause 2.5s)", "[hm][um]"),
    *("*laughs*", "++garbage++", "[SPEAKER_00]", "(door slams)", "(0.5)"),
]
EQUAL = [
    ("<UNSURE>heavy</UNSURE> things <UNIN/> fall", "heavy things fall"),
    ("<i>heavy</i> things fall", "heavy things fall"),
    *((f"the ball {tag} falls", "the ball falls") for tag in TAGS),
    ("heavy things fall", "<|en|><|0.00|> heavy things fall<|endoftext|>"),
    ("twelve seconds", "12 seconds"),
    ("nine point eight meters", "9.8 meters"),
    ("1,000 joules", "1000 joules"),
    ("1,000 joules", "a thousand joules"),
    ("Twenty-one, one hundred and five", "21 105"),
    ("minus three or negative two point five", "-3 or −2.5"),
    ("five minus three equals two", "5 - 3 = 2"),
    ("point five, two point oh five", ".5 2.05"),
    ("two million in nineteen eighty four", "2 million in 1984"),
    ("one half, two thirds, the first", "1/2, 2/3, the 1st"),
    ("a twenty second pause", "a 20 second pause"),
    ("fifty percent of five dollars", "50% of $5"),
    ("two to three, five minus three", "2-3, 5-3"),
    ("oh point five or one and a half or two point five", "0.5 or 1.5 or 2.50"),
    ("5\u00a0-\u00a03 [long\u00a0pause] 1\u00a0000", "5 - 3 1000"),
    ("forty, two", "40, 2"),
    ("point five, one", ".5 1"),
    ("zero point five. One", "0.5, 1"),
    ("point five , one or point five one", "0.5 1 or 0.51"),
    ("{ twenty, one / @ } or twenty one", "20 1 or 21"),
    ("one thousand, two hundred", "1,200"),
    ("one thousand, two thousand", "1000, 2000"),
    ("take { @ / the } { ball / balls } up", "take ball up"),
    ("take { @ / the } { ball / balls } up", "take the balls up"),
    ("{ all right / alright } { twelve / twenty }", "alright 20"),
    ("it fell - and bounced", "it fell and bounced"),
]
ONE_ERROR = [
    ("a equals -g", "a equals g"),
    ("5 - 3", "5 3"),
    ("x − y", "x y"),
    ("minus three", "3"),
    ("fifty percent", "50"),
    ("x = -(a + b)", "x = (a + b)"),
    ("1.05 and 100", "1.5 and 100"),
    ("twenty one seconds", "22 seconds"),
    ("nine point eight", "9"),
    ("zero point five, one", "0.5 2"),
    ("twenty one", "twenty two"),
    ("(a plus b) times c", "a plus b times"),
    ("use arr[index] here", "use arr here"),
    ("take { the / a } ball", "take ball"),
    ("the gra- gravity", "the gravity"),
]
TWO_ERRORS = [("zero point five, one", "0.51"), ("twenty, one", "21")]


@pytest.mark.parametrize(("pairs", "errors"), [(EQUAL, 0), (ONE_ERROR, 1), (TWO_ERRORS, 2)])
def test_only_what_was_said_is_compared(pairs, errors):
    said, heard = zip(*pairs, strict=True)
    found = word_errors(said, heard).by_turn().iloc[:, 1:].sum(axis=1)
    assert [pair for pair, count in zip(pairs, found, strict=True) if count != errors] == []
    shown = zip(*compared_words(pl.Series(said), pl.Series(heard)), strict=True)
    assert {one == other for one, other in shown} == {errors == 0}


def test_number_words_stay_words_where_neither_side_has_a_digit():
    found = word_errors(["twenty one", "twenty one"], ["twenty one", "21"]).by_turn()
    assert found["reference_words"].tolist() == [2, 1]
    assert word_errors("one two", "12").errors == 2
    said, _ = compared_words(pl.Series(["two meters a second"]), pl.Series(["2 meters"]))
    assert said == [["2", "meters", "a", "second"]]


def test_numbers_follow_the_language():
    assert (
        word_errors("moins neuf virgule huit ou mille", "-9,8 ou 1.000", language="fr").errors == 0
    )
    with pytest.raises(TutorlensError, match="language"):
        word_errors("a", "a", language="xx")


def test_fragments_may_be_ignored():
    said = "the gra- gravity, well-known wh-, -g"
    assert word_errors(said, "the gravity well known -g", fragments="ignore").errors == 0


def test_a_spelling_keeps_its_apostrophe():
    rules = {"spellings": {"we'll": "we will", "dont": "do not"}}
    assert word_errors("it fell well", "it fell we will", **rules).errors == 2
    assert word_errors("We’ll see, don't, it's", "we will see do not its", **rules).errors == 0
    assert word_errors("well, we'll go", "go", ignore=["well"]).deletions == 1


WORDS = st.lists(st.sampled_from("abc"), max_size=2).map(" ".join)


@settings(max_examples=40)
@given(st.lists(st.lists(WORDS, min_size=2, max_size=3), min_size=1, max_size=4), WORDS, WORDS)
def test_alternations_give_the_fewest_errors_of_any_choice(slots, start, end):
    said = " ".join("{ " + " / ".join(words or "@" for words in slot) + " }" for slot in slots)
    each = (jiwer.process_words(" ".join(c), f"{start} {end}") for c in itertools.product(*slots))
    fewest = min(one.substitutions + one.deletions + one.insertions for one in each)
    assert word_errors(said, f"{start} {end}").errors == fewest


def test_alternations_have_a_limit():
    with pytest.raises(TutorlensError, match="5,000 with alternations"):
        word_errors("{ a / b } " * 2000, "a")
