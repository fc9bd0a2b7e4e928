import os
from pathlib import Path

import pytest

from gemmamem.disk.paths import EXTENDED, real


@pytest.mark.windows
@pytest.mark.parametrize(
    ("given", "resolved"), [(r"C:\a", r"C:\a"), (r"\\server\share\a", r"UNC\server\share\a")]
)
def test_a_folder_that_goes_as_it_is_looked_up_keeps_its_one_name(monkeypatch, given, resolved):
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "realpath", lambda _: EXTENDED + resolved)
        assert real(given) == Path(given)
