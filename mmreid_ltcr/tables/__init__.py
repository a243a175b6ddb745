"""CSV files as people and spreadsheets save them, and as they open safely."""

from .headings import Column
from .reading import Table
from .writing import format_table

__all__ = ['Column', 'Table', 'format_table']
