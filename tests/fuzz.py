"""Fuzzes our own parsers with atheris: `python tests/fuzz.py TARGET [-max_total_time=120]`.

An input's first byte chooses one of the target's cases, and the rest is the file or the text.
A finding is any exception but a refusal, ten seconds on one input, or 2 GB of memory. The first
input for each is saved in the current folder. Keep it in `readers/test_fuzzed.py`.
"""

import contextlib
import io
import json
import random
import re
import sys
import traceback
import zipfile
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["tutorlens"], enable_loader_override=False):
    import openpyxl
    import polars as pl

    from readers import test_known_exports as exports
    from readers import test_transcripts as transcripts
    from readers.test_chat_logs import WRITTEN as CHATS
    from readers.test_chat_logs import chatgpt_export
    from readers.test_tables_and_times import ods
    from tutorlens.clean.concepts import parse_concepts
    from tutorlens.clean.numbers import parse_numbers, parse_seconds
    from tutorlens.clean.times import date_orders, parse_moments
    from tutorlens.errors import TutorlensError
    from tutorlens.measure.concepts import concept_errors
    from tutorlens.measure.recognition import word_errors
    from tutorlens.measure.words import split_words
    from tutorlens.readers.files import FileReader
    from tutorlens.readers.formats import FORMATS
    from tutorlens.readers.layouts import EXPORTS, LAYOUTS
    from tutorlens.settings import load_settings
    from tutorlens.settings.study import WordSettings

    # These are imported on first use, which would be too late to trace them.
    for package, modules in (("formats", FORMATS), ("layouts", (*EXPORTS, *LAYOUTS))):
        for module in modules:
            __import__(f"tutorlens.readers.{package}.{module}")

SCRATCH = TemporaryDirectory()
FOLDER = Path(SCRATCH.name)
LOG = 'A title\n\nstudent_id;dialogue_id;speaker;text;start\ns1;d1;tutor;"a\n""b""";1/2/2026\n'
CELLS = 'student_id,dialogue_id,student_text,tutor_text\ns1,d1,hi,"[{""text"": ""a""}]"\n'
FORM = 'ResponseId,student_id,sus1\nId,Who,Easy\n"{""ImportId"":""a""}",,\nR_1,s1,Agree\n'
ODS_ROW = (
    '<table:table-cell table:formula="of:=1" table:number-columns-repeated="2"/></table:table-row>'
    '<table:table-row table:number-rows-repeated="2"><table:table-cell office:value-type="string">'
    '<text:p>a<text:s text:c="2"/></text:p></table:table-cell>'
)
TIMES = "2026-03-02T10:00:00.5+01:00\n2 March 2026 10:00 pm\n1/13/26\n2026030210\n1772445600"
MARKUP = "# A\n**b** `c` [d](http://e.f) <i>g</i> &lt; <think>h</think>\n$\\frac{1}{2}x^{-3}$"
SPOKEN = "[noise] { uh / @ } (( minus nine point oh five )) a half, twen- 1,000%\0-9.05 1/2 20th"
# Nested where a number, a list or a text is expected.
ODD_VALUES = [None, True, -1, 1e400, 10**30, "", "\ud800", "[", "user", [], {}, [[]], [None], [{}]]
ODD_TOKENS = ["", "0", "-1", "999999", "9" * 19, "9" * 400, "9" * 5000, "1e999", "nan", "XFD"]
ODD_TOKENS += ["٣", "²", "İ", "\u2028", "\u0301", "\r", "\0", "&#0;", "&#xD800;", "\\ud800", '"']
RULES = [WordSettings(), WordSettings(language="de", fragments="ignore", ignore=("uh",))]


def file(name, example="", packed=bytes, **entry):
    """Reads by an example under config/, or else as the kind that the file's folder names."""
    entry = {"files": "**", "kind": name.split("/")[0], **entry}
    settings = (exports.CONFIG / f"{example}.yaml").read_text() if example else {"sources": entry}
    settings = load_settings((settings if example else json.dumps(settings)).encode())

    def read(content):
        (path := FOLDER / Path(name).name).write_bytes(packed(content))
        for piece in FileReader(path, name, settings).pieces():
            piece.rows(0)

    return read


def talk(ending, **entry):
    return file(f"turns/a.{ending}", constants={"student_id": "s1", "dialogue_id": "d1"}, **entry)


def workbook_case(name, content, part):
    """The fuzzer changes the XML of one part, since a changed zip file is merely damaged."""
    book = zipfile.ZipFile(io.BytesIO(content))

    def packed(xml):
        with zipfile.ZipFile(saved := io.BytesIO(), "w") as new:
            for member in book.namelist():
                new.writestr(member, xml if member == part else book.read(member))
        return saved.getvalue()

    return file(name, packed=packed), book.read(part)


def workbooks():
    book = openpyxl.Workbook()
    for row in (["student_id", "pretest"], ["s1", "=1+1"], [" ", 2], [None, "#REF!"]):
        book.active.append(row)
    book.active.merge_cells("A3:A4")
    book.save(saved := io.BytesIO())
    return [
        workbook_case("tests/a.xlsx", saved.getvalue(), "xl/worksheets/sheet1.xml"),
        workbook_case("tests/a.ods", ods(ODS_ROW), "content.xml"),
    ]


def lines(content):
    return pl.Series(content.decode(errors="ignore").split("\n"))


def times(content):
    date_orders(lines(content).to_arrow().cast("string"))
    for form in ("", "spreadsheet_days", "offset_seconds", "%d.%m.%Y %H:%M"):
        parse_moments(lines(content), form, [None, True, False][len(content) % 3], None)


def numbers(content):
    parse_numbers(lines(content), None)
    parse_seconds(lines(content), 60, True)


def concepts(content):
    parsed = parse_concepts(lines(content).str.strip_chars())
    concept_errors(parsed.drop_nulls(), parsed.drop_nulls().reverse())


def typed(content):
    split_words(pl.Series([content.decode(errors="ignore")]), RULES[len(content) % 2]).counts()


def spoken(content):
    said, _, heard = content.decode(errors="ignore").partition("\0")
    word_errors(pl.Series([said]), pl.Series([heard]), RULES[len(content) % 4 == 0])


# Each case is a function of an input, and a sound input to start from.
TARGETS = {
    "delimited": lambda: [
        (file("turns/a.csv"), LOG),
        (file("turns/a.csv"), CELLS),
        (file("surveys/a.csv"), FORM),
        (file("datashop/a.txt", "datashop"), *exports.DATASHOP.values()),
        (file("canvas/a.csv", "canvas"), *exports.CANVAS.values()),
    ],
    "json": lambda: [
        *((file("turns/a.jsonl"), line) for line in CHATS.splitlines()),
        (talk("json"), json.dumps([{"messages": json.loads(exports.TRACES[0]["input"])}])),
        (talk("json"), chatgpt_export()),
        (talk("json"), json.dumps({"segments": transcripts.SEGMENTS})),
        (file("xapi/a.json", "xapi"), *exports.XAPI.values()),
        (
            talk("json", columns={"student_text": "input", "tutor_text": "output"}),
            exports.LANGFUSE["json"],
        ),
    ],
    "transcripts": lambda: [
        (talk("vtt"), transcripts.ZOOM),
        (talk("vtt"), transcripts.TEAMS),
        (talk("srt"), transcripts.SRT),
        (talk("TextGrid"), transcripts.textgrid(FOLDER, "normal")),
        (talk("TextGrid"), transcripts.textgrid(FOLDER, "short")),
        (talk("eaf"), transcripts.elan(FOLDER)),
        (talk("trn"), ";; a\nit falls (s1_001 -3.5)\n{ a / b } (s1-002)\n"),
    ],
    "workbooks": workbooks,
    "cells": lambda: [
        (times, TIMES),
        (numbers, "1,234.5\n−1 000,5\nPT1M30S\n0:01:30\n1e3"),
        (concepts, 'a=1; b\n["a=1", {"b": 2}]\ninform(a=1, b=2)\n[]'),
    ],
    "words": lambda: [(typed, MARKUP), (spoken, SPOKEN)],
}


def with_odd_value(value, chance):
    """JSON with one value replaced or left out. Changing its bytes would rarely leave it valid."""
    if isinstance(value, dict | list) and value and chance.random() < 0.85:
        at = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
        if chance.random() < 0.1:
            del value[at]
        else:
            value[at] = with_odd_value(value[at], chance)
        return value
    return chance.choice([*ODD_VALUES, [value], json.dumps(value)])


def with_odd_token(content, chance):
    """A number, word or mark replaced or repeated, which keeps most of the structure whole."""
    tokens = re.findall(rb"(?s)\d+|[A-Za-z]+|[\x80-\xff]+|.", content) or [b""]
    numbers = [at for at, token in enumerate(tokens) if token.isdigit()]
    at = chance.choice(numbers if numbers and chance.random() < 0.4 else range(len(tokens)))
    repeated = b"".join(tokens[at : at + chance.randint(1, 9)]) * chance.choice([2, 2, 40, 2000])
    tokens[at] = chance.choice(
        [chance.choice(ODD_TOKENS).encode(), chance.choice(tokens), repeated]
    )
    return b"".join(tokens)


def mutate(data, size, seed):
    case, content, chance = data[:1], data[1:], random.Random(seed)
    if seed % 3 == 0:
        return case + atheris.Mutate(content, size - 1)
    if seed % 3 == 1:
        with contextlib.suppress(ValueError, RecursionError):
            return (case + json.dumps(with_odd_value(json.loads(content), chance)).encode())[:size]
    return (case + with_odd_token(content, chance))[:size]


def main(target, *options):
    cases, found = TARGETS[target](), set()
    (corpus := FOLDER / "corpus").mkdir()
    for at, (parse, seed) in enumerate(cases):
        content = seed.encode() if isinstance(seed, str) else seed
        parse(content)  # a start that is refused would test next to nothing
        (corpus / str(at)).write_bytes(bytes([at]) + content)

    def run(data):
        try:
            cases[data[0] % len(cases) if data else 0][0](data[1:])
        except TutorlensError:
            pass
        except KeyboardInterrupt, SystemExit:
            raise
        except BaseException as error:  # a panic in Rust is no Exception
            frames = traceback.extract_tb(error.__traceback__)
            ours = [frame for frame in frames if "/tutorlens/" in frame.filename] or frames
            name = f"{type(error).__name__}-{Path(ours[-1].filename).stem}-{ours[-1].lineno}"
            if name not in found:
                found.add(name)
                Path(f"finding-{target}-{name}").write_bytes(data)
                traceback.print_exc()

    limits = ["-max_total_time=120", "-timeout=10", "-rss_limit_mb=2000", "-max_len=8192"]
    atheris.Setup([sys.argv[0], *limits, *options, str(corpus)], run, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
