#!/usr/bin/env bash
# Usage: packaging/trial/run.sh DEB WORK_DIR [SCENARIO...]
#
# Tries a package where the ordinary tests cannot: in a fresh Debian root, and under a real systemd.
# Run it as root before a release. It needs debootstrap, systemd-container and some minutes, and
# keeps its roots in WORK_DIR for the next run. Each scenario gets a container of its own, with no
# network but loopback, whose changes are thrown away.
set -euo pipefail
if (($# < 2 || EUID != 0)) || ! hash debootstrap systemd-nspawn; then
  sed -n '2,/^set /s/^# \?//p' "$0" >&2
  exit 2
fi
here=$(realpath "$(dirname "$0")")
deb=$(realpath "$1")
mkdir -p "$2"
work=$(realpath "$2")
scenarios=("${@:3}")
((${#scenarios[@]})) || mapfile -t scenarios < <("$here/scenarios.sh" --list)

# Whatever a package starts there ends with the command.
inside() { DEBIAN_FRONTEND=noninteractive unshare --pid --fork --mount-proc --root="$1" "${@:2}"; }

# Usage: derive NAME PARENT PACKAGE...
derive() {
  local root=$work/$1
  [[ -d $root ]] && return
  rm -rf "$root.new"
  cp -a "$work/$2" "$root.new"
  cp "$deb" "$root.new/haricot.deb"
  inside "$root.new" apt-get install -qq --no-install-recommends "${@:3}" >/dev/null
  mv "$root.new" "$root"
}

make_roots() {
  "$here/base.sh" "$work/base"
  # The package and what it declares, and nothing else. This also proves that it installs there.
  [[ -d $work/bare ]] && ! cmp -s "$deb" "$work/bare/haricot.deb" && rm -rf "$work/bare"
  derive bare base /haricot.deb

  # The scenarios have no network, so this root holds all that they need.
  derive booted base systemd dbus php-cli php-pda-pheanstalk adduser netbase openssl
  inside "$work/booted" apt-get satisfy -qq --no-install-recommends \
    "$(dpkg-deb --field "$deb" Depends)" >/dev/null
  [[ -e $work/booted/beanstalkd.deb ]] ||
    inside "$work/booted" sh -c 'apt-get download -qq beanstalkd && mv beanstalkd_* beanstalkd.deb'
}

install_from_clone() {
  rm -rf "$work/clone" "$work/from-source"
  git clone --quiet "file://$(git -C "$here" rev-parse --show-toplevel)" "$work/clone"
  (
    cd "$work/clone"
    cmake --preset release
    cmake --build --preset release
    DESTDIR=$work/from-source cmake --install build
  ) >/dev/null
  rm -rf "$work/clone"
}

# The package of release 0.1.0, whose server is killed by SIGUSR2. Its speed does not matter here.
build_first_release() {
  local top commit
  compgen -G "$work/released/*.deb" >/dev/null && return
  top=$(git -C "$here" rev-parse --show-toplevel)
  commit=$(sed -n 's/^commit = "\(.*\)"$/\1/p' "$top/tests/check/releases/0.1.0.toml")
  rm -rf "$work/clone"
  git -C "$top" archive --prefix=clone/ "$commit" | tar --extract --directory "$work"
  (
    cd "$work/clone"
    cmake --preset release -DCMAKE_INTERPROCEDURAL_OPTIMIZATION=OFF -DCMAKE_CXX_FLAGS_RELEASE=-O0
    cmake --build --preset release
    packaging/deb/build.sh build "$work/released"
  ) >/dev/null
  rm -rf "$work/clone"
}

# Usage: contain ROOT NSPAWN_ARGUMENT...
contain() {
  # shellcheck disable=SC2016 # The inner shell expands these.
  unshare --mount sh -ec '
    mount -t tmpfs tmpfs "$1"
    mkdir "$1/changes" "$1/scratch" "$1/root"
    mount -t overlay overlay -o "lowerdir=$2,upperdir=$1/changes,workdir=$1/scratch" "$1/root"
    shift 2
    exec timeout 300 "$@"' sh "$work/mount" "$work/$1" \
    systemd-nspawn --quiet --directory="$work/mount/root" --machine=haricot-trial --register=no \
    --keep-unit --private-network --link-journal=no --console=pipe \
    --bind-ro="$deb:/haricot.deb" --bind-ro="$here:/trial" --bind="$work/results:/results" \
    --bind-ro="$here/../../tests/e2e/php:/php" --bind-ro="$work/from-source:/from-source" \
    --bind-ro="$work/released:/released" "${@:2}"
}

make_roots
mkdir -p "$work/mount" "$work/results" "$work/from-source" "$work/released"
passed=0 failed=0
for scenario in "${scenarios[@]}"; do
  result=$work/results/$scenario
  rm -f "$result.log" "$result.passed"
  if [[ $scenario == from_source ]]; then install_from_clone; fi
  if [[ $scenario == *_first_release ]]; then build_first_release; fi
  if [[ $scenario == bare_root ]]; then
    contain bare /trial/scenarios.sh "$scenario"
  else
    contain booted --boot --bind-ro="$here/trial.service:/etc/systemd/system/trial.service" \
      systemd.wants=trial.service systemd.setenv="SCENARIO=$scenario"
  fi </dev/null >"$result.console" 2>&1 || true
  if [[ -e $result.passed ]]; then
    echo "passed: $scenario"
    passed=$((passed + 1))
  else
    echo "FAILED: $scenario; see $result.log and $result.console"
    failed=$((failed + 1))
  fi
done
echo "$passed passed, $failed failed"
((failed == 0))
