"""Fuzzes one reader with Atheris: `python fuzz.py READER [libFuzzer's options]`."""

import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["isingrs"]):
    import readers

    import isingrs.formats.archive

reader, folder = sys.argv[1], Path("target/fuzz")
corpus = folder / reader
corpus.mkdir(parents=True, exist_ok=True)
(corpus / "valid").write_bytes(readers.valid_input(reader))
words = [
    "true",
    "false",
    "null",
    "NaN",
    "Infinity",
    "1e999",
    "-1",
    "[]",
    "{}",
    "[[",
    "]]",
    "9" * 20,
]
words += [f'{{\\"{tag}\\":' for tag in isingrs.formats.names._READERS]
(folder / "words").write_text("".join(f'"{word}"\n' for word in words))
options = [f"-artifact_prefix={folder}/{reader}-", f"-dict={folder}/words", "-timeout=10"]
atheris.Setup(
    [sys.argv[0], str(corpus), *options, *sys.argv[2:]],
    lambda content: readers.is_read(reader, content, folder / f"{reader}.file"),
)
atheris.Fuzz()
