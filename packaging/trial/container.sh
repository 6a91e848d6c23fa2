#!/usr/bin/env bash
# Usage: packaging/trial/container.sh DEB|--compile WORK_DIR
#
# Builds packaging/Containerfile with buildah, on a base made by debootstrap, and tries the image
# with podman: as process 1, read-only, without capabilities and with no network but loopback.
# The image takes the package DEB, or compiles its own. Run it as root. Images and volumes stay in
# WORK_DIR, apart from the system's.
set -euo pipefail
if (($# != 2 || EUID != 0)) || ! hash debootstrap buildah podman runc; then
  sed -n '2,/^set /s/^# \?//p' "$0" >&2
  exit 2
fi
here=$(realpath "$(dirname "$0")")
source=$1
mkdir -p "$2"
work=$(realpath "$2")
storage=(--root "$work/images" --runroot "$work/run")

buildah() { command buildah "${storage[@]}" "$@"; }
podman() { command podman "${storage[@]}" --tmpdir "$work/podman" --runtime runc "$@"; }

make_base() {
  local draft
  buildah inspect --type image localhost/base &>/dev/null && return
  "$here/base.sh" "$work/base"
  draft=$(buildah from scratch)
  buildah add --quiet "$draft" "$work/base/" /
  # As in Debian's own images.
  buildah config --cmd bash "$draft"
  buildah commit --quiet --rm "$draft" localhost/base
}

make_image() {
  local ready=()
  if [[ $source != --compile ]]; then
    rm -rf "$work/package"
    install -D -m 644 "$source" "$work/package/haricot_trial.deb"
    ready=(--build-context "package=$work/package")
  fi
  buildah build --format docker --isolation chroot --pull-never --build-arg BASE=localhost/base \
    "${ready[@]}" --file "$here/../Containerfile" --tag localhost/haricot "$here/../.."
}

refuses() { if "$@"; then return 1; fi; }
equal() { [[ $1 == "$2" ]]; }
has() { [[ $1 == *"$2"* ]]; }
eventually() {
  for _ in {1..100}; do
    "$@" && return
    sleep 0.1
  done
  return 1
}

# Usage: start [PODMAN_FLAG...] IMAGE [FLAG...]
# podman's own limits on files and processes are higher than some machines allow.
start() {
  podman rm --force --ignore queue
  podman run --detach --name queue --pull never --read-only --read-only-tmpfs=false \
    --cap-drop all --security-opt no-new-privileges --network none --memory 256m \
    --ulimit nofile=1024 --ulimit nproc=1024 --log-driver k8s-file \
    --volume jobs:/var/lib/haricot "$@"
}
inside() { podman exec queue "$@"; }
healthy() { podman healthcheck run queue; }
logged() { has "$(podman logs queue 2>&1)" "$1"; }

try_the_defaults() {
  start localhost/haricot
  eventually healthy
  has "$(inside haricot --json stats)" '"pid":1,'
  has "$(inside haricot --json stats)" "\"max_memory\":$((192 << 20))"
  equal "$(inside stat -c %u:%g /proc/1)" 11300:11300
  has "$(inside touch /tmp/file 2>&1)" Read-only
  refuses inside sh -c 'command -v curl'
  inside haricot put emails hello
  inside haricot schedule add yearly reports build --cron @yearly --tz Europe/Paris

  podman kill --signal USR2 queue
  eventually logged 'process 1'
  healthy
  podman kill --signal STOP queue
  refuses healthy
  podman kill --signal KILL queue
}

# The volume has the job from the container before.
try_settings_and_a_stop() {
  start --env HARICOTD_LOG_FORMAT=json --env HARICOTD_PORT=tcp://192.0.2.7:11300 \
    --env HARICOTD_TUBE=$'emails max-attempts=5\nsms max-jobs=7' localhost/haricot -z 1234
  eventually healthy
  equal "$(inside haricot show --body 1)" hello
  has "$(inside haricot --json stats)" '"max_job_size":1234'
  has "$(inside haricot --json configure sms)" '"max_jobs":7'
  podman stop queue
  equal "$(podman inspect --format '{{.State.ExitCode}}' queue)" 0
  logged '"message":"stopping"}'
}

try_another_port_and_no_binlog() {
  start --env HARICOTD_BINLOG= --env HARICOTD_PORT=11301 --env HARICOT_SERVER=127.0.0.1:11301 \
    localhost/haricot
  eventually healthy
  logged 'no binlog'
}

clean_up() {
  podman rm --force --ignore queue
  podman volume rm --force jobs
  podman rmi --ignore localhost/haricot
}

log=$work/container.log
(
  trap clean_up EXIT
  set -x
  make_base
  make_image
  try_the_defaults
  try_settings_and_a_stop
  try_another_port_and_no_binlog
) >"$log" 2>&1 &
# Testing the status of the subshell itself would turn off `set -e` within it.
if wait $!; then
  echo "passed: the container"
else
  echo "FAILED: the container; see $log"
  exit 1
fi
