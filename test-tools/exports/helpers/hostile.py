"""A trace in which every name is hostile, written from docs/trace-format.md alone."""

import struct
import zlib

NAME = "=</script>\"'😀\0; 7,\n\r\x1b[31m\\"
WALL_OFFSET = 1_780_000_000 * 10**9
PID = 1
DROPPED = 5

# The ids of the definitions.
TEXT, METHOD, INIT, ROOT, WAITING, HOLDING, ROOTED, FIRST, SECOND, THIRD, OUTER, INNER = range(1, 13)

# Each release that lets a waiter in, and that acquisition: the thread and the time.
HANDOFFS = [(("third", 400), ("second", 420)), (("second", 700), (NAME, 730))]


def encode(field: int | str | bytes) -> bytes:
    if isinstance(field, str):
        return encode(field.encode())
    if isinstance(field, bytes):
        return encode(len(field)) + field
    return bytes([field]) if field < 128 else bytes([field & 127 | 128]) + encode(field >> 7)


def record(tag: int, *fields: int | str) -> bytes:
    return encode(tag) + encode(b"".join(map(encode, fields)))


def definitions() -> list[bytes]:
    return [
        record(2, TEXT, "", NAME, ""),
        record(2, METHOD, NAME, NAME, NAME),
        record(2, INIT, "p.Cache", "<init>", "Cache.java"),
        record(2, ROOT, "p.Disk", "read", "Disk.java"),
        record(3, WAITING, 1, 1, METHOD, 1),
        record(3, HOLDING, 0, 2, INIT, 2, METHOD, 3),
        record(3, ROOTED, 0, 2, ROOT, 4, METHOD, 5),
        record(4, FIRST, 1, NAME, 0),
        record(4, SECOND, 2, "second", 0),
        record(4, THIRD, 2**62, "third", 0),
        record(5, OUTER, 1, 1, NAME),
        record(5, INNER, 2, 2, "p.Inner"),
    ]


def events(ticks: int = 3) -> list[tuple[int, int, list[int]]]:
    """The time, tag and fields of each. The first thread waits for the second, and that for the third."""
    return [
        (100, 16, [1, OUTER, FIRST, WAITING, 0, 0]),
        (200, 16, [2, INNER, SECOND, HOLDING, 0, 0]),
        (350, 25, [TEXT, 50, 1]),
        (400, 19, [INNER, THIRD, ROOTED, 250, 0, 0, 0, 0, 0]),
        (420, 18, [2, 1]),
        (700, 19, [OUTER, SECOND, HOLDING, 650, 0, 0, 0, 0, 0]),
        (730, 18, [1, 1]),
        # This hold crosses the second thread's other one.
        (750, 19, [INNER, SECOND, HOLDING, 330, 0, 0, 0, 0, 0]),
        (800, 21, [OUTER, FIRST, WAITING, 40, 1, 5, SECOND, HOLDING]),
        (810, 26, [FIRST, WAITING, TEXT, 1000, 4096, 1, 1]),
        (820, 26, [FIRST, HOLDING, TEXT, 24, 4096, 1, 2]),
        (830, 26, [SECOND, 0, TEXT, 24, 4096, 0, 0]),
        (840, 27, [2]),
        (850, 28, [FIRST, WAITING, ticks, 10]),
        (860, 29, [1, TEXT, 4, METHOD, 0, 30, 0, TEXT]),
        (900, 23, [20, DROPPED]),
    ]


def trace(host: int, ticks: int = 3) -> bytes:
    """Each host has the same pid and thread ids, as containers do, and a clock that is a second ahead."""
    records = [record(1, 0, 0, 1000, 1000, 1, WALL_OFFSET + host * 10**9, PID, NAME, NAME, "x=1"), *definitions()]
    previous = 0
    for time, tag, fields in events(ticks):
        records.append(record(tag, time - previous, *fields))
        previous = time
    plain = b"".join(records)
    stored = zlib.compress(plain)[2:-4]
    envelope = b"EVch" + struct.pack("<III", len(stored), len(plain), zlib.crc32(stored))
    return b"EVTRACE\0\1\0\1\0" + envelope + struct.pack("<I", zlib.crc32(envelope)) + stored
