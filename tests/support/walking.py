"""Walks a runbook in the console, by keys."""

import re
import time

MOST_CHOICES = 10
AT_THE_END = re.compile(r" end \S$", re.MULTILINE)
PHRASE = re.compile(r"To apply it, type: (.*?)[ │|]*$", re.MULTILINE)


def press(terminal, key):
    """The console refuses a weighty key that arrives on the heels of another, as in a paste."""
    time.sleep(0.3)
    terminal.keys(key)


def wait_for_step(terminal, tag, number):
    return terminal.wait_for(re.compile(rf"{tag} +{number} [A-Z]"), 60)


def read_step(terminal, *wanted):
    """Opens the step's whole text, and scrolls to each pattern. It goes round, as facts can come late."""
    press(terminal, "Enter")
    terminal.wait_for(re.compile(r"Step \d: "))
    for pattern in wanted:

        def found(screen, pattern=pattern):
            return re.search(pattern, screen) or terminal.keys(
                "Home" if AT_THE_END.search(screen) else "Down"
            )

        terminal.wait_until(pattern, found)
    terminal.keys("Escape")


def draft(terminal, action, choice=None):
    """Drafts the open step's plan, or the chosen one, and returns the phrase that confirms it."""
    press(terminal, "d")
    if choice:
        terminal.wait_for(choice)
        terminal.wait_for(re.compile(r"Enter choose"))
        for _ in range(MOST_CHOICES):
            if f"> {choice}" not in terminal.text():
                press(terminal, "Down")
                time.sleep(0.2)
        press(terminal, "Enter")
    terminal.wait_for(f"Draft {action}")
    press(terminal, "Enter")
    terminal.wait_for(f"Plan: {action}", 30)
    return PHRASE.search(terminal.wait_for(PHRASE))[1]


def confirm(terminal, *fields):
    time.sleep(0.3)
    for text in fields:
        terminal.type(text)
        press(terminal, "Enter")
    terminal.wait_for("Applying")
    terminal.wait_for(re.compile(r"^\W*done: ", re.MULTILINE), 120)
    terminal.keys("Escape")
