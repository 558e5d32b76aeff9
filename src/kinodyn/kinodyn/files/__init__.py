"""Tolerant reading and atomic writing."""

from kinodyn.files.documents import blame, parse_document, read_document, to_yaml
from kinodyn.files.text import FilePath, read_bytes, read_text, write_atomically
from kinodyn.files.values import number, numbers, shown, suggestion

__all__ = [
    "FilePath",
    "blame",
    "number",
    "numbers",
    "parse_document",
    "read_bytes",
    "read_document",
    "read_text",
    "shown",
    "suggestion",
    "to_yaml",
    "write_atomically",
]
