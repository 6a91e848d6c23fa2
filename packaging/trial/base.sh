#!/usr/bin/env bash
# Usage: base.sh FOLDER
# Makes the smallest root of this system's Debian release there, unless it has been made before.
set -euo pipefail
[[ -d $1 ]] && exit
rm -rf "$1.new"
debootstrap --variant=minbase "$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)" "$1.new" \
  >/dev/null
mv "$1.new" "$1"
