"""Opens an xlsx file, whether it holds documents or names."""

import warnings
import zipfile
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import IO, Any

from streamterm.limits import MB


@contextmanager
def visible_sheets(
    file: IO[bytes], largest: int, refusal: Callable[[str], Exception]
) -> Iterator[dict[str, Iterator[tuple[Any, ...]]]]:
    """Give each visible sheet's rows by its title, to be read as they are needed.

    Raises the `refusal` of a reason, if it is damaged or unpacks to more than `largest` bytes.
    """
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(file) as archive:
            sizes = {member.filename: member.file_size for member in archive.infolist()}
        if "xl/workbook.xml" not in sizes:
            reason = "it is neither xlsx nor docx: unpack it, or save it as one of those"
        elif sum(sizes.values()) > largest:
            reason = f"it unpacks to over {largest // MB} MB: save it as CSV"
        else:
            with warnings.catch_warnings(action="ignore"):  # about styles, which are not read
                book = load_workbook(file, read_only=True, data_only=True)
            with closing(book):
                sheets: list[Any] = [s for s in book.worksheets if s.sheet_state == "visible"]
                for sheet in sheets:
                    sheet.reset_dimensions()  # some writers state them wrongly, which hides rows
                yield {sheet.title: sheet.iter_rows(values_only=True) for sheet in sheets}
            return
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise refusal("the workbook is damaged: save it again") from error
    raise refusal(reason)
