"""Reads a recording as docs/saved-text.md describes it, with none of kmedic's code."""

import json


def patched(old, patch):
    if not isinstance(patch, dict) or not isinstance(old, dict | list):
        return patch
    if isinstance(old, dict):
        changed = {key: patched(old.get(key), value) for key, value in patch.items()}
        return {key: value for key, value in (old | changed).items() if value is not None}
    new = []
    for position, element in enumerate(old):
        new += patch.get(f"+{position}", [])
        if f"-{position}" not in patch:
            new.append(patched(element, patch[str(position)]) if str(position) in patch else element)
    return new + patch.get(f"+{len(old)}", [])


def lines(path):
    """Those after the header. The last one may be half written, and is left out if so."""
    return [json.loads(line) for line in path.read_text().split("\n")[1:-1]]


def moments(path):
    return [line["moment"] for line in lines(path) if "moment" in line]


def frames(path):
    whole = []
    for line in lines(path):
        if "moment" not in line:
            whole.append(patched(whole[-1], line["changes"]) if "changes" in line else line)
    return whole
