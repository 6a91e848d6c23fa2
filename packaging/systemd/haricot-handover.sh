#!/bin/bash
# Has the haricotd of a systemd service hand over to the installed program, and waits for the
# result. See haricot-handover(8).
set -u

failed=1 bad_usage=2 not_running=3 needs_restart=4
# The server gives up by itself after 10 minutes, so this is only for one that stands still.
patience=660

if (($# > 1)) || [[ ${1:-} == -* ]]; then
  echo "Usage: haricot-handover [SERVICE]" >&2
  exit $bad_usage
fi
unit=${1:-haricot.service}

# Usage: give_up STATUS TEXT
give_up() {
  echo "haricot-handover: $2" >&2
  exit "$1"
}

# Reads all in one call, so that the values belong to one moment.
look() {
  local name value
  pid=0 state='' text='' run=''
  while IFS='=' read -r name value; do
    case $name in
      MainPID) pid=$value ;;
      ActiveState) state=$value ;;
      StatusText) text=$value ;;
      InvocationID) run=$value ;;
    esac
  done < <(systemctl show --property=MainPID,ActiveState,StatusText,InvocationID "$unit")
}

look_again() {
  ((SECONDS < patience)) || give_up $failed "$unit has given no result in $patience s"
  sleep 0.1
  look
}

is_running() { [[ $pid != 0 && ($state == active || $state == reloading) ]]; }

# SIGUSR2 kills a server that is too old to hand over.
catches_the_signal() {
  local mask
  mask=$(sed -n 's/^SigCgt:\s*//p' "/proc/$pid/status") || exit $failed
  (((16#${mask: -8} >> ($(kill -l USR2) - 1)) & 1))
}

look
# A handover that is under way may have started an older program than the one now installed.
while is_running && [[ $text == *'; handing over' ]]; do look_again; done
is_running || give_up $not_running "$unit is not running"
catches_the_signal || give_up $needs_restart "the server of $unit is too old to hand over"

old_pid=$pid old_text=$text old_run=$run SECONDS=0
kill -USR2 "$pid" || exit $failed
while [[ $pid == "$old_pid" ]]; do
  if [[ $text != "$old_text" && $text == *handover*' failed: '* ]]; then
    give_up $failed "no handover, and process $pid goes on serving: ${text#*handover*' failed: '}"
  fi
  look_again
done
if ! is_running || [[ $run != "$old_run" ]]; then
  give_up $failed "$unit stopped during the handover. See journalctl -u $unit"
fi
echo "$unit has handed over from process $old_pid to process $pid."
