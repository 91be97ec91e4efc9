"""Conversions between other libraries' data and the plain columns that a `Graph` is made of."""
