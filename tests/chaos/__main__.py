"""`python -m tests.chaos`."""

import sys
import tempfile
from pathlib import Path

import click

from tests.chaos.faults import KINDS
from tests.chaos.run import Options, run
from tests.chaos.worker import SAFEGUARDS
from tests.kafka.topics import CLIENTS


@click.command(context_settings={"default_map": Options()._asdict(), "show_default": True})
@click.option("--seed", type=int, help="Fixes the records, and the faults' order and targets.")
@click.option("--events", type=click.IntRange(min=1000))
@click.option("--faults", type=click.IntRange(min=1))
@click.option("--kind", "kinds", type=click.Choice(list(KINDS)), multiple=True, show_default=False, help="Only these.")
@click.option("--client", type=click.Choice(CLIENTS))
@click.option("--late-labels", is_flag=True, help="Also send early, late and corrected labels on a second topic.")
@click.option("--without", type=click.Choice(list(SAFEGUARDS)), help="Take a safeguard out, to see the run fail.")
@click.option("--resume-within", type=float, help="Seconds from a fault's end.")
def chaos(**given):
    """Run events through 3 workers, 6 partitions and 3 brokers while breaking them, and audit the result."""
    folder = Path(tempfile.mkdtemp(prefix="streambayes-chaos-"))
    print(f"The workers' logs are in {folder}", flush=True)
    problems = run(Options(**given), folder)
    for problem in problems:
        print(f"FAILED: {problem}")
    if not problems:
        print("PASSED: the counts are exact, and nothing was lost, doubled or out of order")
    sys.exit(bool(problems))


chaos()
