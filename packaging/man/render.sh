#!/bin/sh
# Usage: render.sh PROGRAM TEMPLATE OUTPUT
# Copies a manual page, filling its lines @OPTIONS@, @EXAMPLES@ and @COMMANDS@ from --help.
set -eu
program=$1 template=$2 output=$3

# Usage: roff PART [COMMAND [ACTION]]
roff() {
  part=$1
  shift
  help=$("$program" "$@" --help)
  printf '%s\n' "$help" | awk -v part="$part" -f "$(dirname "$0")/help-to-roff.awk"
}

while IFS= read -r line; do
  case $line in
    @OPTIONS@) roff options ;;
    @EXAMPLES@) roff examples ;;
    @COMMANDS@)
      commands=$(roff names)
      for command in $commands; do
        roff command "$command"
        actions=$(roff names "$command")
        for action in $actions; do roff command "$command" "$action"; done
      done
      ;;
    *) printf '%s\n' "$line" ;;
  esac
done <"$template" >"$output.new"
mv "$output.new" "$output"
