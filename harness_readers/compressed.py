"""A .zst file as a stream."""

import io
from typing import Any, BinaryIO

import zstandard


class Decompressed(io.RawIOBase):
    """What the file holds from an offset on. Damage raises EOFError, as in the standard library's own codecs."""

    def __init__(self, file: BinaryIO, offset: int) -> None:
        file.seek(0)
        self._stream = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True, closefd=False)
        self._start = offset

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            if self._stream.tell() < self._start:
                self._stream.seek(self._start)
            size = self._stream.readinto1(buffer)
        except zstandard.ZstdError as error:
            raise EOFError(str(error)) from error
        if not self._stream.tell():  # zstandard is silent about a frame that is cut short
            raise EOFError("no whole block")
        return int(size)
