"""Walks a runbook in the console, by keys."""

import re

MOST_CHOICES = 10
AT_THE_END = re.compile(r" end \S$", re.MULTILINE)
PHRASE = re.compile(r"To apply it, type: (.*?)[ │|]*$", re.MULTILINE)


def press(terminal, key):
    """The console refuses a weighty key that it reads with another, so each waits for the one before."""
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


def cursors(screen):
    return [(number, row.index("> ")) for number, row in enumerate(screen.splitlines()) if "> " in row]


def move_down(terminal):
    before = cursors(terminal.text())
    terminal.keys("Down")
    terminal.wait_until("the cursor to move", lambda screen: cursors(screen) != before)


def draft(terminal, action, choice=None):
    """Drafts the open step's plan, or the chosen one, and returns the phrase that confirms it."""
    press(terminal, "d")
    if choice:
        terminal.wait_for(choice)
        terminal.wait_for(re.compile(r"Enter choose"))
        for _ in range(MOST_CHOICES):
            if f"> {choice}" not in terminal.text():
                move_down(terminal)
        press(terminal, "Enter")
    terminal.wait_for(f"Draft {action}")
    press(terminal, "Enter")
    terminal.wait_for(f"Plan: {action}")
    return PHRASE.search(terminal.wait_for(PHRASE))[1]


def confirm(terminal, *fields):
    for text in fields:
        terminal.answer(text)
    terminal.wait_for("Applying")
    terminal.wait_for(re.compile(r"^\W*done: ", re.MULTILINE), 120)
    terminal.keys("Escape")
