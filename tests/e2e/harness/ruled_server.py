"""A daemon whose access rules know their clients by the port that they come to."""

import json
import signal
import types

from harness.ports import reserve_port

RIGHTS = ("put", "work", "inspect", "operate")


class RuledServer:
    """`port(right)` gives that right on shop-*, `port("admin")` all rights on all tubes, and
    `port("stranger")` matches no rule. `admin` is a connection."""

    def __init__(self, start, folder, cleanup, *flags):
        self._ports = {name: reserve_port(cleanup) for name in ("admin", *RIGHTS, "stranger")}
        self._config = folder / "rules.toml"
        self._write("shop-*")
        self.daemon = start("--config", self._config, *flags, loopback=())
        self.admin = self.daemon.connect(self.port("admin").address)

    def port(self, name):
        return types.SimpleNamespace(address=("127.0.0.1", self._ports[name]))

    def give_tubes(self, tubes):
        """Puts these tubes in place of shop-*, for all four rights."""
        self._write(tubes)
        self.daemon.signal(signal.SIGHUP)

    def _write(self, tubes):
        where = {name: f"127.0.0.1:{port}" for name, port in self._ports.items()}
        rules = [("admin", "*", "operate"), *((right, tubes, right) for right in RIGHTS)]
        self._config.write_text(f"listen = {json.dumps([*where.values()])}\n" + "".join(
            f'[[access]]\nname = "{name}"\nlisteners = "{where[name]}"\ntubes = "{on}"\n'
            f'may = "{right}"\n' for name, on, right in rules))
