"""The file readers as functions of bytes, with checksums mended so that damage reaches them."""

import io
import struct
import zipfile
import zlib
from pathlib import Path

import isingrs as ir

STORED = Path(__file__).parents[1] / "formats"
MEMBERS = ("model.json", "edges.npy", "couplings.npy", "fields.npy")
CUT = b"\n--\n"


def zipped(content):
    """A model file from its members, joined by `CUT`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, member in zip(MEMBERS, content.split(CUT), strict=False):
            archive.writestr(name, member)
    return buffer.getvalue()


def sealed(content):
    """A file of packed samples from its header and its bits, joined by `CUT`."""
    header, _, bits = content.partition(CUT)
    header += b" " * (-(40 + len(header)) % 64)
    sizes = struct.pack("<QQQ", 1, len(header), 44 + len(header) + len(bits))
    body = b"\x89ISINGRS-SAMPLES" + sizes + header + bits
    return body + struct.pack("<I", zlib.crc32(body))


def use_model(model, path):
    model.save(path)
    assert ir.IsingModel.load(path) == model
    assert model._repr_html_()
    assert model.log_likelihood(model.sample(2, seed=0)).max() < 1e-3


def use_samples(samples, path):
    samples.save(path)
    assert ir.PackedSamples.load(path).names == samples.names
    assert samples.counts([0]).sum() >= 0 and samples.to_numpy().shape == samples.shape


#: How each reader's bytes become a file, the reader, and what must work on its result.
READERS = {
    "archive": (bytes, ir.IsingModel.load, use_model),
    "members": (zipped, ir.IsingModel.load, use_model),
    "packed": (sealed, ir.PackedSamples.load, use_samples),
    "uai": (bytes, ir.IsingModel.from_uai, use_model),
    "evidence": (bytes, ir.read_uai_evidence, lambda found, path: None),
}


def valid_input(reader):
    archive, packed = ((STORED / f"version-1.{end}").read_bytes() for end in ("ising", "bits"))
    bits_at = 40 + struct.unpack_from("<Q", packed, 24)[0]
    return {
        "archive": archive,
        "members": CUT.join(map(zipfile.ZipFile(io.BytesIO(archive)).read, MEMBERS)),
        "packed": packed[40:bits_at].rstrip() + CUT + packed[bits_at:-4],
        "uai": b"MARKOV 3 2 2 2 3 1 0 2 0 1 2 2 1 2 1 3 4 1 2 3 4 4 .5 1 2e1 1",
        "evidence": b"1\n2 0 1 3 0",
    }[reader]


def is_read(reader, content, path):
    """Whether the reader takes these bytes. If not, it must raise `FileFormatError`."""
    prepare, read, use = READERS[reader]
    path.write_bytes(prepare(content))
    try:
        found = read(path)
    except ir.FileFormatError:
        return False
    use(found, path)
    return True
