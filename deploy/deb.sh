#!/bin/sh
# Packs programs that are already built. Usage: deploy/deb.sh VERSION BUILD RELEASE DIST
set -eu
version=$1
export TOP="$PWD" BUILD="$2" RELEASE="$3"
dist=$4
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir -p "$work/source" "$dist"
cp -r deploy/debian CHANGELOG.md "$work/source"
cat LICENSE deploy/debian/copyright >"$work/source/debian/copyright"
cat >"$work/source/debian/changelog" <<END
cuda-ab ($version-1) unstable; urgency=medium

  * Package cuda-ab $version.

 -- $(sed -n 's/^Maintainer: //p' deploy/debian/control)  $(date -R -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END
(cd "$work/source" && env -u MAKEFLAGS dpkg-buildpackage --build=binary --no-sign --no-pre-clean \
    --no-check-builddeps >"$work/log" 2>&1) || { cat "$work/log" && exit 1; }
mv "$work"/cuda-ab_*.deb "$dist"
echo "$dist/cuda-ab_$version-1_amd64.deb"
