"""The options of the commands that call a model. Each overrides the setting of the same name."""

import argparse
from collections.abc import Callable

CALL_SETTINGS = ("record", "cassettes", "concurrency", "rpm", "budget", "timeout")


def add_call_options(add: Callable[..., object]) -> None:
    add("--record", choices=("missing", "none", "all", "off"))
    add("--cassettes", metavar="DIR")
    add("--concurrency", type=positive, metavar="N")
    add("--rpm", type=positive, metavar="N")
    add("--budget", type=float, metavar="USD")
    add("--timeout", type=float, metavar="SECONDS")


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of at least 1")
    return int(text)
