"""The fuzzer's targets on valid input, on seeded damage, and on what it has found."""

import numpy as np
import pytest
from readers import READERS, is_read, valid_input


@pytest.mark.parametrize("reader", READERS)
def test_spliced_files_are_read_or_refused(reader, tmp_path):
    content, rng = valid_input(reader), np.random.default_rng(0)
    assert is_read(reader, content, tmp_path / "file")
    outcomes = []
    for _ in range(300):
        at, source = rng.integers(len(content), size=2)
        piece = content[source : source + rng.integers(4)]
        spliced = content[:at] + piece + content[at + rng.integers(4) :]
        outcomes.append(is_read(reader, spliced, tmp_path / "file"))
    assert 0 < np.mean(outcomes) < 0.7


@pytest.mark.parametrize(
    ("old", "new"),
    [(b"), }", b"    "), (b"{'descr'", b"('descr'"), (b"{'descr': ", b"  a\n b\n   ")],
)
def test_an_array_header_that_is_no_python_is_refused(old, new, tmp_path):
    assert not is_read("members", valid_input("members").replace(old, new), tmp_path / "file")
