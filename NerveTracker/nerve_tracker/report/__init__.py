"""One self-contained HTML page and CSV tables about measured nerves. Needs only what desktop Slicer ships."""

from .entry import Entry
from .files import report_files, write_report
from .page import report_page
from .tables import measures_row, profile_columns

__all__ = ["Entry", "measures_row", "profile_columns", "report_files", "report_page", "write_report"]
