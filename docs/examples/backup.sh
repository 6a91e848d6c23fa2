#!/bin/sh
# Copies a running server's binlog to a new folder in BACKUPS, checks the copy, and prints its name.
# The server is frozen for the copy. Run it as root.
#
#   sh backup.sh PID BINLOG BACKUPS
set -eu

fail() {
  echo "backup.sh: $1" >&2
  exit 1
}

[ $# -eq 3 ] || fail "usage: backup.sh PID BINLOG BACKUPS"
pid=$1 binlog=$2 backups=$3

# The kernel drops a SIGSTOP that is sent to process 1 from inside its own container.
[ "$pid" != 1 ] || fail "process 1 cannot be frozen from inside its container; run this on the host"
find -L "/proc/$pid/fd" -maxdepth 1 -samefile "$binlog/lock" 2>/dev/null | grep -q . ||
  fail "process $pid does not serve $binlog, or belongs to another user"

copy=$(mktemp -d "$backups/$(date -u +%Y%m%dT%H%M%SZ)-XXXX.partial")
trap 'kill -CONT "$pid"; rm -rf "$copy"' EXIT
trap 'exit 1' HUP INT TERM

# A thread that is writing stops only when its write is over.
kill -STOP "$pid"
tries=0
while grep -h '^State:' "/proc/$pid"/task/*/status | grep -qv stopped; do
  [ $((tries += 1)) -le 500 ] || fail "process $pid did not stop"
  sleep 0.01
done
cp -aT "$binlog" "$copy"
kill -CONT "$pid"

haricotd --check "$copy" >&2
sync -f "$copy"
mv -T "$copy" "${copy%.partial}"
echo "${copy%.partial}"
