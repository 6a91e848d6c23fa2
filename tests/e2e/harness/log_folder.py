"""A binlog folder seen from outside: its files, their size, and ways to damage them."""

import contextlib
import re
import struct

MARK = "haricot.mark"


def segments(folder):
    return sorted(path for path in folder.iterdir() if re.fullmatch(r"haricot\.\d+", path.name))


def disk_use(folder):
    """The size of its files. A running daemon may remove some while they are counted."""
    total = 0
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            total += path.stat().st_size
    return total


def contents(folder):
    """Every file's bytes, by its path within the folder."""
    return {str(path.relative_to(folder)): path.read_bytes()
            for path in folder.rglob("*") if path.is_file()}


def locate(paths, needle):
    """The file and the offset of the only place that holds `needle`."""
    [place] = [(path, match.start()) for path in paths
               for match in re.finditer(re.escape(needle), path.read_bytes())]
    return place


def overwrite(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def flip(path, offset):
    overwrite(path, offset, bytes([path.read_bytes()[offset] ^ 1]))


def _crc32c(data):
    crc = 0xFFFFFFFF
    for byte in data:
        crc ^= byte
        for _ in range(8):
            crc = crc >> 1 ^ (0x82F63B78 if crc & 1 else 0)
    return crc ^ 0xFFFFFFFF


def set_version(path, header_size, version):
    """Rewrites a file's first header, checksum too, as another release would have written it."""
    header = bytearray(path.read_bytes()[:header_size - 4])
    struct.pack_into("<I", header, 8, version)
    overwrite(path, 0, header + struct.pack("<I", _crc32c(header)))
