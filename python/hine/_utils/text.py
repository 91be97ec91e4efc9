"""Users' text, made safe to show."""

from collections.abc import Iterable

# The control characters, and the marks that reorder the text after them or end its line.
_STEERING = [*range(32), *range(127, 160), *range(0x2028, 0x202F), *range(0x2066, 0x206A)]
_TO_SPACES = dict.fromkeys(_STEERING, " ")


def as_plain_text(text: str) -> str:
    """Return `text` on one line, with a space for each character that could steer a terminal."""
    return text.translate(_TO_SPACES)


def shorten(texts: Iterable[str], each: int = 40, together: int = 76) -> str:
    """Join `texts` on one line, cutting long ones and leaving out those that do not fit."""
    shown: list[str] = []
    for text in texts:
        text = as_plain_text(text).strip()
        text = text if len(text) <= each else f"{text[: each - 3].rstrip()}..."
        if shown and len(", ".join([*shown, text])) > together:
            break
        shown.append(text)
    return ", ".join(shown)


def counted(count: int, noun: str) -> str:
    """Return "1 row" or "2 rows"."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(texts: Iterable[object], most: int = 12) -> str:
    """Join the first few of `texts` with commas."""
    shown = [shorten([str(text)], 60) for text in texts]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))
