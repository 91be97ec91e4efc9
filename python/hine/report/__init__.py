"""One self-contained web page for exploring a model."""

from hine.report.page import SAMPLE, write_report

__all__ = ["SAMPLE", "write_report"]
