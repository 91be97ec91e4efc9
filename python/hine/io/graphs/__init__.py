"""Graphs from files and from other libraries' data. Every way in ends in `columns.assemble`."""
