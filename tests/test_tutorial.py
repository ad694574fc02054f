import json
import os
import re
import subprocess
import sys
from pathlib import Path

import redis

ROOT = Path(__file__).parents[1]


def test_the_tutorial_ends_in_a_corrected_model(tmp_path, kafka, redis_url, name):
    script = "\n".join(re.findall(r"```sh\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL))
    own = {"bootstrap_servers": kafka, "redis_url": redis_url, "model": name, "input_topic": name}
    environment = {
        f"STREAMBAYES_{key.upper()}": value for key, value in (own | {"output_topic": f"{name}.out"}).items()
    }
    environment["PATH"] = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", script],
        cwd=tmp_path,
        env=os.environ | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr

    served, from_export = [json.loads(line) for line in done.stdout.splitlines() if line.startswith('{"id"')]
    assert "biling" in served["probabilities"]
    assert (from_export["label"], list(from_export["probabilities"])) == ("tech", ["tech", "billing"])
    with redis.from_url(redis_url, decode_responses=True) as client:
        assert client.hgetall(f"streambayes:{{{name}}}:classes") == {"billing": "4", "tech": "4"}
        billing = client.hgetall(f"streambayes:{{{name}}}:class:billing")
    assert billing["text=refund"] == "2"
    assert "closed_by=finance" not in billing


def test_links_between_the_docs_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
