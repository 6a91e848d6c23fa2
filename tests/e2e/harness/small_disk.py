"""A file system that can really be filled: a tmpfs in a mount namespace of its own."""

import errno
import shutil
import subprocess
from pathlib import Path

_MOUNT_AND_WAIT = 'mount -t tmpfs -o size="$1" tmpfs "$2" && echo mounted && exec cat'


class SmallDisk:
    def __init__(self, mount_point, size):
        mount_point.mkdir()
        self._holder = subprocess.Popen(
            ["unshare", "-rm", "sh", "-c", _MOUNT_AND_WAIT, "sh", str(size), mount_point],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        said = self._holder.stdout.readline()
        assert said == "mounted\n", f"these tests need user and mount namespaces: {said}"
        root = Path(f"/proc/{self._holder.pid}/root{mount_point}")
        self._other_file = root / "other"
        self.folder = root / "binlog"
        self.folder.mkdir()

    @property
    def free(self):
        return shutil.disk_usage(self.folder).free

    def take_space(self, leave=0):
        """Grows a file beside the folder until only `leave` bytes are free."""
        with open(self._other_file, "ab", buffering=0) as file:
            try:
                while self.free > leave:
                    file.write(bytes(self.free - leave))
            except OSError as error:
                assert error.errno == errno.ENOSPC

    def give_space_back(self):
        self._other_file.unlink()

    def close(self):
        self._holder.communicate()
