from pathlib import Path

import pytest

from attnframe import UsageError
from attnframe.workflows.train import claimed


def test_a_second_training_into_a_folder_is_refused_even_under_overwrite():
    with claimed(Path("out"), overwrite=False, keep_scratch=False):
        for overwrite in (False, True):
            with pytest.raises(UsageError, match="Another run"), claimed(Path("out"), overwrite, keep_scratch=False):
                pass
