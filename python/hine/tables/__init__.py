"""Delimited text: opening it, finding its dialect and first row, reading it, and writing it."""

from hine.tables.dialect import Dialect, is_number
from hine.tables.table import Table, TextOptions, open_table
from hine.tables.text_file import Scan, TextFile, open_text

__all__ = [
    "Dialect",
    "Scan",
    "Table",
    "TextFile",
    "TextOptions",
    "is_number",
    "open_table",
    "open_text",
]
