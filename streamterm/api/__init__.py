"""This is the Python API, which the command line and the page are thin layers over.

`Monitor` gets its methods from one class for each job. They share what `base.py` holds.
"""

from streamterm.api.alerts import AlertMethods
from streamterm.api.corrections import CorrectionMethods
from streamterm.api.evidence import EvidenceMethods
from streamterm.api.feeding import FeedingMethods
from streamterm.api.inspection import InspectionMethods
from streamterm.api.lists import ListMethods

__all__ = ["Monitor"]


class Monitor(
    FeedingMethods, ListMethods, EvidenceMethods, AlertMethods, CorrectionMethods, InspectionMethods
):
    """A monitor feeds documents to one store, and answers questions about their terms.

    It takes the settings as arguments, above those of the environment and streamterm.toml.
    Queries are thread-safe. A window of None is all time, and an `at` that is a date means the
    end of that day.
    """
