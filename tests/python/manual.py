"""Reads the manual and the terminal's report, for the tests that check them."""

import re

from conftest import ROOT

PREFIXES = {"f": 1e-15, "p": 1e-12, "n": 1e-9, "µ": 1e-6, "m": 1e-3, "": 1, "k": 1e3}


def page(name):
    return (ROOT / name).read_text(encoding="utf-8")


def blocks(text, *languages):
    """The fenced blocks of these languages in their order, each as its language and its text."""
    found = re.findall(r"^```(\w*)\n(.*?)^```$", text, re.M | re.S)
    return [(language, body) for language, body in found if language in languages]


def joules(text):
    return [float(n) * PREFIXES[prefix] for n, prefix in re.findall(r"([\d.]+) (\w?)J\b", text)]


def labelled(report, label):
    """The text of a line of the terminal's report, with the lines that it runs on to."""
    found = re.search(rf"^{re.escape(label)} +(.*(?:\n {{16}}.*)*)", report, re.M)
    return " ".join(found[1].split()) if found else None
