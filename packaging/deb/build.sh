#!/usr/bin/env bash
# Usage: build.sh BUILD_DIR OUTPUT_DIR
# Packs what `cmake --install` takes from a finished build into a .deb, and prints its path.
set -euo pipefail
umask 022
here=$(realpath "$(dirname "$0")")
build=$(realpath "$1")
output=$(realpath "$2")

# Packages with code in the programs, whose licences ask that their notices go with it.
compiled_in=(libcli11-dev libfmt-dev libjs-chart.js libprotozero-dev libspdlog-dev
  libtomlplusplus-dev)

# Dating everything by the last commit makes one build give the same bytes each time.
: "${SOURCE_DATE_EPOCH:=$(git -C "$here" log -1 --format=%ct 2>/dev/null || date +%s)}"
export SOURCE_DATE_EPOCH
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$build/CMakeCache.txt")

# dpkg's tools expect the layout of a source package.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
root=debian/haricot
docs=$root/usr/share/doc/haricot
mkdir -p $root/DEBIAN
cp "$here/control" debian/
cat >debian/changelog <<END
haricot ($version) unstable; urgency=medium

  * Haricot $version.

 -- $(sed -n 's/^Maintainer: //p' debian/control)  $(date -uR -d "@$SOURCE_DATE_EPOCH")
END

# The default component is everything but the C++ library.
DESTDIR=$work/$root cmake --install "$build" --prefix /usr --component Unspecified >/dev/null
strip --remove-section=.comment --remove-section=.note $root/usr/bin/*
install -m 644 "$here/copyright" debian/changelog $docs/
for package in "${compiled_in[@]}"; do
  install -D -m 644 "/usr/share/doc/$package/copyright" "$docs/notices/$package"
done
gzip -9n $docs/changelog $root/usr/share/man/man?/*

install -m 755 "$here"/{postinst,prerm,postrm} $root/DEBIAN/
install -m 644 "$here/conffiles" $root/DEBIAN/
(cd $root && find usr -type f -print0 | LC_ALL=C sort -z | xargs -0 md5sum >DEBIAN/md5sums)
dpkg-shlibdeps --warnings=0 $root/usr/bin/*
dpkg-gencontrol -P$root

deb=$output/haricot_${version}_$(dpkg --print-architecture).deb
dpkg-deb --root-owner-group --build $root "$deb" >/dev/null
echo "$deb"
