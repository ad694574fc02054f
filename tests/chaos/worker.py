"""`python -m tests.chaos.worker SAFEGUARD run ...`: the real worker less a safeguard, so that the audit fails."""

import sys

from streambayes.cli import main


def without_compare_and_set():
    from streambayes.store import writer

    lines = writer._SCRIPTS["commit"].splitlines()
    refusals = ("return 'lost'", "return 'moved'", "return 'remembered'")
    writer._SCRIPTS["commit"] = "\n".join(line for line in lines if not any(each in line for each in refusals))


def without_transaction():
    sys.argv += ["--delivery", "at-least-once"]


SAFEGUARDS = {"nothing": lambda: None, "compare-and-set": without_compare_and_set, "transaction": without_transaction}

if __name__ == "__main__":
    SAFEGUARDS[sys.argv.pop(1)]()
    main()
