"""The Composer package of client/php: in a Laravel or a Symfony application, and by itself."""

import json
import os
import re
import subprocess

from harness.php import SCRIPTS, php_command
from harness.waiting import PATIENCE

# The package's own half second is too short for a sanitized server on a busy machine.
PATIENT = {"timeout": PATIENCE}


class Shop:
    """`framework` is laravel or symfony, and is also the name of its tube. `options` are the
    package's. Further keywords are variables of the environment."""

    def __init__(self, framework, server, folder, options=PATIENT, **variables):
        self.framework = framework
        self._server = server
        self._log = folder / "shop.log"
        self._variables = {"SHOP_DIR": str(folder / "shop"), "SHOP_LOG": str(self._log),
                           "SHOP_OPTIONS": json.dumps(options) if options else "", **variables}

    def run(self, *arguments, status=0, **variables):
        """Runs a command of its console. Returns the number and customer of each job that ran."""
        command = php_command(SCRIPTS / f"{self.framework}_shop.php", self._server, *arguments)
        result = subprocess.run(command, env=os.environ | self._variables | variables,
                                capture_output=True, encoding="utf-8", timeout=10 * PATIENCE)
        assert result.returncode == status, result.stdout + result.stderr
        return [(int(number), customer)
                for number, customer in re.findall(r"ran (\d+) for (.*)", result.stdout)]

    def order(self, *troubles):
        self.run("shop:order", *troubles)

    def work(self, attempts, *flags, **keywords):
        """Runs one worker for that many attempts."""
        worker = {"laravel": ["queue:work", "--sleep=0", f"--max-jobs={attempts}"],
                  "symfony": ["messenger:consume", "async", "--sleep=0.05", f"--limit={attempts}"]}
        return self.run(*worker[self.framework], *flags, **keywords)

    @property
    def warnings(self):
        """The causes that the package has given in the application's log."""
        log = self._log.read_text() if self._log.exists() else ""
        return re.findall(r"Failed jobs are not being reported to Haricot: (.*\S)", log)


class Thrown(Exception):
    """An exception in PHP, as "Class: message"."""


def _recode(value, source, target):
    if isinstance(value, dict):
        return dict(_recode([*value.items()], source, target))
    if isinstance(value, (list, tuple)):
        return [_recode(item, source, target) for item in value]
    if isinstance(value, str):
        return value.encode(source, "surrogateescape").decode(target, "surrogateescape")
    return value


class PhpClient:
    """Each method is that of Haricot\\Client, or an extra one of client.php. Objects are dicts."""

    def __init__(self, spawn, folder, address, **options):
        address = address if isinstance(address, str) else "%s:%d" % address
        self._process = spawn(["php", SCRIPTS / "client.php", address,
                               json.dumps(PATIENT | options)],
                              env=os.environ | {"SHOP_DIR": str(folder / "shop")}, text=True,
                              stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.warnings()  # So that no test times its start.

    def __getattr__(self, method):
        def call(*positional, **named):
            request = _recode([method, positional, named], "utf-8", "latin-1")
            print(json.dumps(request), file=self._process.stdin, flush=True)
            line = self._process.stdout.readline()
            assert line.startswith("{"), line
            answer = _recode(json.loads(line), "latin-1", "utf-8")
            if "thrown" in answer:
                raise Thrown(answer["thrown"])
            return answer["result"]

        return call
