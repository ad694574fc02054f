"""Events that are not one to a line: the items of a JSON array, or pretty-printed objects one after another.

Only brackets and quotes are followed, to find where each event ends. Its text is checked like any other event's.
"""

import re
from collections.abc import Iterable, Iterator

from streambayes.files.lines import LARGEST_EVENT, Lines

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_UP_TO_BRACKET = re.compile(rb'(?:[^"\[\]{}]++|%s)*+' % _STRING, re.DOTALL)
_UP_TO_ITEM = re.compile(rb'(?:[^"\[\]{},]++|%s)*+' % _STRING, re.DOTALL)
_LINE_BREAK = re.compile(rb"\n\s*")


def read_documents(chunks: Iterable[bytes]) -> Iterator[Lines]:
    scanner = _Scanner()
    yield from map(scanner.feed, chunks)
    if scanner.depth:
        cause = "this event never ends: the file is cut short, or a quote or bracket is missing"
        yield Lines([], [], [(scanner.event_line, cause)])
    elif scanner.in_array:
        yield Lines([], [], [(scanner.line, "the array has no closing ]: the file may be cut short")])


class _Scanner:
    def __init__(self) -> None:
        self.line = 1
        self.in_array = False
        self.in_stray_text = False
        self.depth = 0  # inside the current event
        self.event = b""  # its text from earlier chunks
        self.event_line = 0
        self.open_string = b""  # stands for the start of a string that the last chunk ended in

    def feed(self, chunk: bytes) -> Lines:
        found = Lines([], [], [])
        text, start = self.open_string + chunk, len(self.open_string)
        position = counted = 0
        while True:
            skipped = (_UP_TO_BRACKET if self.depth else _UP_TO_ITEM).match(text, position)
            assert skipped
            stop = skipped.end()
            mark, position = text[stop : stop + 1], stop + 1
            if not self.depth:
                self.line += text.count(b"\n", counted, stop)
                counted = start = stop
                self._between_events(skipped[0], mark, found)
            elif mark in (b"{", b"["):
                self.depth += 1
            elif mark in (b"}", b"]"):
                self.depth -= 1
                if not self.depth:
                    event, self.event = self.event + text[start:position], b""
                    found.add(self.event_line, event if len(event) > LARGEST_EVENT else _LINE_BREAK.sub(b" ", event))
            if mark in (b"", b'"'):
                break

        self.line += text.count(b"\n", counted)
        if self.depth:
            self.event = (self.event + text[start:])[: LARGEST_EVENT + 1]
        backslashes = len(text) - len(text.rstrip(b"\\"))
        self.open_string = mark and b'"' + b"\\" * (backslashes % 2)
        return found

    def _between_events(self, skipped: bytes, mark: bytes, found: Lines) -> None:
        is_stray = skipped.strip() or mark in (b'"', b"}") or (mark == b"]" and not self.in_array)
        if is_stray and not self.in_stray_text:
            found.refused.append((self.line - skipped.lstrip().count(b"\n"), "not a JSON object"))
        self.in_stray_text = bool(is_stray or self.in_stray_text) and mark in (b"", b'"')
        if mark == b"{" or (mark == b"[" and self.in_array):
            self.depth, self.event_line = 1, self.line
        elif mark in (b"[", b"]"):
            self.in_array = mark == b"["
