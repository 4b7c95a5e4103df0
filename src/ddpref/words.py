"""Small pieces of English that messages and reports share."""

from collections.abc import Sequence


def joined(words: Sequence[str], last: str = "and", most: int = 4) -> str:
    """The first few words as a list in a sentence."""
    if len(words) > most + 1:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return f" {last} ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1].rstrip() + "…"


def amount(change: float) -> str:
    """The size of a change in V."""
    return f"{abs(change):.4f}" if abs(change) >= 1e-4 else "under 0.0001"
