#!/usr/bin/env bash
# Usage: tests/check/lay_out_release.sh RELEASE_FILE TREE
# Makes TREE look like a built checkout to a release's end-to-end tests. The tests and the examples
# there are the release's. The programs, the libraries, the packaging and the manual are today's.
# Run it from the top of the project, once build/optimised and build/sanitize are built.
set -euo pipefail
tree=$(realpath --canonicalize-missing "$2")
commit=$(sed -n 's/^commit = "\(.*\)"$/\1/p' "$1")
if ! git cat-file -e "$commit^{commit}"; then
  echo "$1 names the commit '$commit', which this clone lacks. Try git fetch --unshallow" >&2
  exit 1
fi

rm -rf "$tree"
mkdir -p "$tree/build/sanitize" "$tree/client"
git archive "$commit" tests docs | tar --extract --directory "$tree"

# A patch may fit the release's harness to newer tools and to today's openapi.yaml. It cannot reach
# the tests themselves.
mends=${1%.toml}.patch
if [[ -e $mends ]]; then patch --quiet --directory "$tree/tests/e2e/harness" <"$mends"; fi

# The tests hold the routes, the fields and the metrics against the manual, so today's manual lets
# additions pass. Three pages stay as released, because tests compare them with the examples.
find docs -maxdepth 1 -type f ! -name library.md ! -name several-servers.md ! -name backups.md \
  -exec cp --target-directory "$tree/docs" {} +

ln -s "$PWD/packaging" "$tree/"
ln -s "$PWD/client/php" "$tree/client/"
ln -s "$PWD"/build/{beanstalkd,etcd,haproxy,prometheus,optimised} "$tree/build/"
ln -s "$PWD"/build/sanitize/{haricotd,haricot,calendar-probe} "$tree/build/sanitize/"
# Release 0.1.0 looks for the optimised programs in build/ itself, and installs from there.
ln -s "$PWD"/build/optimised/{haricotd,haricot,cmake_install.cmake,CMakeCache.txt} "$tree/build/"

cmake --install build/optimised --component library --prefix "$tree/library" >/dev/null
cmake -G Ninja -S tests/check/probe -B "$tree/probe" -DRELEASE="$tree" \
  -DCMAKE_PREFIX_PATH="$tree/library" >/dev/null
cmake --build "$tree/probe"
ln -s "$tree/probe/library-probe" "$tree/build/sanitize/"
