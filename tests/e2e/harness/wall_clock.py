"""A wall clock of a daemon's own, through libfaketime. The machine's clock is never set."""

import time
from datetime import datetime
from pathlib import Path

from harness.programs import RELEASE


def at_ms(text):
    """Of a time such as `2030-01-01 12:00`, in UTC."""
    return round(datetime.fromisoformat(f"{text}+00:00").timestamp() * 1000)


class WallClock:
    """It runs on from where it was last set. `keywords` are for starting a Daemon under it."""

    def __init__(self, folder, text):
        libraries = list(Path("/usr/lib").glob("*/faketime/libfaketimeMT.so.1"))
        assert libraries, "libfaketime is not installed"
        self._file = folder / "clock-offset"
        self.keywords = {"program": RELEASE, "wrapper": [
            "env", f"LD_PRELOAD={libraries[0]}", f"FAKETIME_TIMESTAMP_FILE={self._file}",
            "FAKETIME_NO_CACHE=1", "FAKETIME_DONT_FAKE_MONOTONIC=1"]}
        self.set(text)

    def set(self, text):
        """The daemon notices when it next wakes."""
        draft = self._file.with_suffix(".new")
        draft.write_text(f"{at_ms(text) / 1000 - time.time():+.6f}")
        draft.replace(self._file)
