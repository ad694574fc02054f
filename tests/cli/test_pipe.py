import json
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
