import json
import os
import resource
import subprocess
import sys

from tests.core.feeding import TICKETS

LEARNED = "".join(json.dumps(event) + "\n" for event in TICKETS)
PIPE = [sys.executable, "-m", "streambayes", "pipe"]


def test_a_bad_line_is_named_and_the_rest_go_on():
    lines = LEARNED + '{"secret":\n\n{"text": "refund"}\n'
    done = subprocess.run(PIPE, input=lines, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith("stdin, line 4: the event is not valid JSON")
    assert "secret" not in done.stderr
    assert json.loads(done.stdout)["source"] == {"file": "stdin", "line": 6}


def test_a_spreadsheets_csv_gives_the_same_prediction(tmp_path):
    rows = ["id;text;Label", *(f"{each['id']};{each['text']};{each['label']}" for each in TICKETS), ";;", "q1;refund;"]
    (tmp_path / "tickets.csv").write_bytes("\r\n".join(rows).encode("utf-8-sig"))
    prediction = json.loads(subprocess.check_output([*PIPE, tmp_path / "tickets.csv"]))
    assert (prediction["id"], prediction["confidence"]) == ("q1", round(14 / 17, 6))


def test_stdin_is_answered_before_it_ends():
    with subprocess.Popen(PIPE, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        print(LEARNED + '{"text": "login"}', file=process.stdin, flush=True)
        assert json.loads(process.stdout.readline())["label"] == "tech"
    assert process.returncode == 0


def test_input_past_each_limit_is_refused_under_a_memory_cap(tmp_path):
    too_much = [
        '{"text": "' + "a " * 50_000_000 + '"}',
        '{"a":' * 100_000 + "1" + "}" * 100_000,
        json.dumps({f"k{n}": 1 for n in range(60_000)}),
        json.dumps({"vector": [1] * 300_000}),
        json.dumps({"grid": [{f"k{n}": [1] * 500} for n in range(500)]}),
    ]
    classes = [json.dumps({"f": "x", "label": n}) for n in range(999)]  # one too many, after the tickets' two
    (tmp_path / "in.jsonl").write_text(LEARNED + "\n".join([*too_much, *classes, '{"text": "refund"}']))
    done = subprocess.run(
        [*PIPE, tmp_path / "in.jsonl"],
        capture_output=True,
        text=True,
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves memory
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (600 << 20,) * 2),
    )
    causes = ["1 MiB", "levels", "2,000 fields", "2,000 fields", "2,000 fields", "limit of 1,000"]
    assert [cause in line for cause, line in zip(causes, done.stderr.splitlines(), strict=True)] == [True] * 6
    assert json.loads(done.stdout)["learned"] == 1001


def test_a_wrong_label_field_is_pointed_out():
    done = subprocess.run([*PIPE, "--label-field", "queue"], input=LEARNED, capture_output=True, text=True)
    assert "No event had a label in 'queue'" in done.stderr
