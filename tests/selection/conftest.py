import warnings

import pytest


@pytest.fixture(autouse=True)
def ignore_selection_notes():
    """The tests read the notes from `attrs`."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*(largest K tried|unreliable)", UserWarning)
        yield
