"""What the cells of a table of records hold: ids, lists, numbers, dates and words."""

import ast
import re
import unicodedata
from collections import Counter
from collections.abc import Hashable
from datetime import date, datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hine._utils.arrays import Doubles, Objects, as_objects
from hine.errors import InputError
from hine.io.table import Table
from hine.io.table.values import as_text

_ITEM = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|-?\d+(?:\.\d*)?|None|nan|null"""
_LIST = re.compile(rf"[\[({{]\s*(?:(?:{_ITEM})(?:\s*,\s*|\s+|(?=[\])}}])))*[\])}}]")
"""A list as Python, NumPy or JSON writes it."""
_MISSING = ("", "na", "n/a", "nan", "null", "none")
_JOINERS = "\u200c\u200d"


def as_id(value: Any) -> Any:
    """Return a cell as an id: integers stay integers, and the rest is text with no padding."""
    is_whole = isinstance(value, float) and value.is_integer()
    is_integer = isinstance(value, int | np.integer) and not isinstance(value, bool)
    return int(value) if is_whole or is_integer else as_text(value).strip()


def items(cells: list[Any], separator: str | None) -> tuple[list[int], list[Hashable]]:
    """Return the values in a column, each with its row. A cell may be a list, or text to split."""
    texts = [cell.strip() for cell in cells if isinstance(cell, str) and cell.strip()]
    are_lists = any(text[0] == "[" for text in texts[:1]) and all(map(_LIST.fullmatch, texts))
    rows, values = [], []
    for row, cell in enumerate(cells):
        if isinstance(cell, str):
            parts = (
                _parse_list(cell) if are_lists else cell.split(separator) if separator else [cell]
            )
        elif isinstance(cell, list | tuple | set | np.ndarray):
            parts = sorted(cell, key=str) if isinstance(cell, set) else list(cell)
        else:
            parts = [cell]
        found = [value for value in map(as_id, parts) if value != ""]
        rows += [row] * len(found)
        values += found
    return rows, values


def _parse_list(text: str) -> list[Any]:
    found = re.findall(_ITEM, text)
    kept = (item for item in found if item.casefold() not in _MISSING)
    texts = (ast.literal_eval(item) if item[0] in "'\"" else item for item in kept)
    # JSON writes a rare character as two halves, which this joins.
    return [text.encode("utf-16", "surrogatepass").decode("utf-16", "replace") for text in texts]


def in_one_spelling(values: list[Hashable]) -> tuple[list[Hashable], str]:
    """Give values that differ only in letter case or in their accents' form the commonest spelling.

    One word with a digit in it is a code, in which case may matter, and stays as it is. Also return
    an example of what was merged, if anything was.
    """
    spellings: dict[Hashable, Hashable] = {}
    commonest: dict[Hashable, Hashable] = {}
    for value, _ in Counter(values).most_common():
        is_code = not isinstance(value, str) or (" " not in value and re.search(r"\d", value))
        form = value if is_code else unicodedata.normalize("NFC", str(value)).casefold()
        spellings[value] = commonest.setdefault(form, value)
    example = next((f"{new!r} and {old!r}" for old, new in spellings.items() if old != new), "")
    return [spellings[value] for value in values], example


def as_numbers(cells: list[Any], decimal: str | None, table: Table, column: str) -> Doubles:
    """Return numbers, or lists of them, as floats. A date becomes a year with a fraction."""

    def number(cell: Any) -> Any:
        if isinstance(cell, list | tuple | np.ndarray):
            return np.asarray(cell, np.float64)
        if not isinstance(cell, date):
            if (text := as_text(cell).strip()).casefold() in _MISSING:
                return np.nan
            if not re.match(r"\d{4}-\d\d", text):
                thousands = {",": ".", ".": ","}.get(decimal or "", " ")
                return float(text.replace(thousands, "").replace(decimal or ".", "."))
            cell = datetime.fromisoformat(text + "-01" * (len(text) == 7))
        return cell.year + (cell.timetuple().tm_yday - 1) / 366

    numbers = []
    for row, cell in enumerate(cells):
        try:
            numbers.append(number(cell))
        except TypeError, ValueError:
            cause = f"{as_text(cell)[:60]!r} is neither a number nor a date such as 2024-12-31"
            raise InputError(f"{table.title}, record {row + 1}, column {column}: {cause}") from None
    try:
        return np.array(numbers, np.float64)
    except ValueError:
        raise InputError(
            f"{table.title}: the lists in the column {column} differ in length"
        ) from None


def terms(documents: list[str], vectorizer: Any) -> tuple[NDArray[np.intp], Objects, Doubles]:
    """Return the row, the term and the weight of each word in each document."""
    from sklearn.base import clone
    from sklearn.feature_extraction.text import TfidfVectorizer

    documents = [unicodedata.normalize("NFC", text) for text in documents]
    fitted = TfidfVectorizer(stop_words="english") if vectorizer is None else clone(vectorizer)
    # To a regular expression, a combining mark such as a vowel sign of Hindi would end a word.
    used = {letter for text in documents if not text.isascii() for letter in text.lower()}
    marks = "".join(sorted(c for c in used if unicodedata.category(c)[0] == "M" or c in _JOINERS))
    if marks and getattr(fitted, "token_pattern", None) == TfidfVectorizer().token_pattern:
        fitted.set_params(token_pattern=rf"\w[\w{marks}]+")
    try:
        counts = fitted.fit_transform(documents).tocoo()
    except ValueError as error:
        raise InputError(f"the text gives no terms: {error}") from error
    names = as_objects(fitted.get_feature_names_out())
    return counts.row, names[counts.col], counts.data.astype(np.float64)
