import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from streambayes.errors import StreambayesError
from streambayes.files.rows import read_rows, text_lines

CLEAN = 'id,text,amount,label\n1,"café, ""hot""",1234.5,a\n2,"two\nlines",007,\n'
EVENTS = [
    {"id": "1", "text": 'café, "hot"', "amount": "1234.5", "label": "a"},
    {"id": "2", "text": "two\nlines", "amount": "007", "label": ""},
]
SEMICOLONS = 'id;text;amount;label\n1;"café, ""hot""";1234.5;a\n2;"two\nlines";007;\n'
SAVED = {
    "clean.csv": CLEAN,
    "bom.csv": CLEAN.encode("utf-8-sig"),
    "crlf.csv": CLEAN.replace("\n", "\r\n"),
    "tabs.tsv": SEMICOLONS.replace(";", "\t"),
    "excel-unicode.csv": SEMICOLONS.replace(";", "\t").encode("utf-16"),
    "semicolons.csv": SEMICOLONS,
    "declared.csv": "sep=;\n" + SEMICOLONS,
    "decimal-comma.csv": SEMICOLONS.replace("1234.5", "1234,5"),
    "grouped-decimal-comma.csv": SEMICOLONS.replace("1234.5", "1.234,5"),
    "grouped.csv": CLEAN.replace("1234.5", '"1,234.5"'),
    "blank-rows.csv": "\n" + CLEAN.replace(",a\n", ",a\n\n,,,\n") + ",,,\n",
    "title.csv": "Orders\nExported Jan 4, 2024\n\n" + CLEAN,
    "padded-title.csv": "Orders,,,\n,,,\n" + CLEAN,
    "capitals.csv": CLEAN.replace("id,", "ID,").replace("label", " Label "),
    "trailing-commas.csv": CLEAN.replace("label\n", "label,,\n").replace(",a\n", ",a,,\n"),
    "row-numbers.csv": "," + CLEAN.replace("\n1,", "\n0,1,").replace("\n2,", "\n1,2,"),
    "joined.csv": CLEAN.replace(",a\n", ",a\nid,text,amount,label\n"),
}


@pytest.mark.parametrize("name", SAVED)
def test_a_table_gives_the_same_events_however_it_was_saved(read, name):
    result = read(name, SAVED[name])
    assert (result.events, result.refused) == (EVENTS, {})


def test_a_row_has_the_number_of_its_first_line(read):
    assert read("a.csv", 'Title\nid,text\n1,"a\nb"\n\n2,c').numbers == [3, 6]


def test_a_table_without_label_or_id_is_read_too(read):
    assert read("a.csv", "Title\nlanguage;n\nid;1\nen;2").events == [
        {"language": "id", "n": "1"},
        {"language": "en", "n": "2"},
    ]


def test_punctuation_in_a_single_column_is_no_delimiter(read):
    assert read("a.csv", "text\nhello\nyes; no\n").events == [{"text": "hello"}, {"text": "yes; no"}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [(b"2", "1 cell and"), (b"2,b,c", "3 cells"), (b'2,"b', "quote"), (b'2,"b"c', "quote"), (b"2,caf\xe9", "UTF-8")],
)
@pytest.mark.parametrize("last", [b"4,d", b'4,"d"'])
def test_a_bad_row_is_refused_and_the_rest_go_on(read, row, cause, last):
    result = read("a.csv", b"id,text\n1,a\n" + row + b"\n3,c\n" + last)
    assert [event["id"] for event in result.events] == ["1", "3", "4"]
    assert list(result.refused) == [3]
    assert cause in result.refused[3]


def test_a_quote_that_never_closes_ends_a_long_file_and_says_so(read):
    result = read("a.csv", 'id,text\n1,a\n2,"b\n' + f"3,{'c' * 1000}\n" * 2000)
    assert result.numbers == [2]
    assert "rest of the file was not read" in result.refused[3]


def test_stray_quotes_in_tsv_are_text(read):
    result = read("a.tsv", 'label\ttext\na\t"hi" there\nb\t"open\nc\tclose"\n')
    assert [event["text"] for event in result.events] == ['"hi" there', '"open', 'close"']


def test_a_value_under_an_empty_header_is_not_dropped_silently(read):
    result = read("a.csv", "id,,label\n1,,a\n2,x,b")
    assert result.events == [{"id": "1", "label": "a"}]
    assert "column 2 has a value but no name" in result.refused[3]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,a,a\n1,2,3", "2 columns are named 'a'"),
        ("ham,hi\nspam,buy\nham,lunch", "add a header row"),
        (b"id,caf\xe9\n1,2", "not UTF-8"),
    ],
)
def test_a_bad_header_stops_the_file(read, content, cause):
    with pytest.raises(StreambayesError, match=f"line 1.*{cause}"):
        read("a.csv", content)


@pytest.mark.parametrize(
    ("delimiter", "cells", "expected"),
    [
        (";", ["1,234"], ["1.234"]),
        (";", ["1.234", "2,5", "NA"], ["1234", "2.5", "NA"]),
        (";", ["1.234", "2"], ["1.234", "2"]),
        (",", ["1,234", "2,5"], ["1.234", "2.5"]),
        (",", ["1,234", "2.5"], ["1234", "2.5"]),
        (",", ["1,2", "1,2,3"], ["1,2", "1,2,3"]),
    ],
)
def test_a_column_shows_what_its_commas_mean(read, delimiter, cells, expected):
    content = f"id{delimiter}n\n" + "".join(f'1{delimiter}"{cell}"\n' for cell in cells)
    assert [event["n"] for event in read("a.csv", content).events] == expected


def test_a_comma_that_may_mean_either_is_not_guessed(read):
    content = 'id,n\n1,"1,234"\n'
    assert "decimals or thousands" in read("a.csv", content).refused[2]
    for rule in ("number", "category"):
        assert read("a.csv", content, fields={rule: ["n"]}).events == [{"id": "1", "n": "1,234"}]


@given(st.lists(st.lists(st.text('a", \n', max_size=5).map("x{}x".format), min_size=1, max_size=3), max_size=5))
def test_rows_come_back_as_the_csv_module_wrote_them(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    assert [row.cells for row in read_rows(text_lines([text.getvalue().encode()]), ",")] == rows
