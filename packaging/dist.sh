#!/bin/sh
# Makes $BUILD/gears-$VERSION.tar.gz of the files that git tracks or, in an unpacked tarball, that it came with.
# They all get the date of the last commit, so the same sources give the same bytes.
set -eu

name=gears-$VERSION
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$BUILD" "$stage/$name"

if [ -e .git ]; then
    git ls-files >"$stage/$name/MANIFEST"
    date=$(git log -1 --format=%ct)
else
    date=$(stat -c %Y MANIFEST)
    cp MANIFEST "$stage/$name/MANIFEST"
fi
tar -cf "$stage/files.tar" --verbatim-files-from -T "$stage/$name/MANIFEST"
tar -xf "$stage/files.tar" -C "$stage/$name"
tar -czf "$stage/$name.tar.gz" -C "$stage" --sort=name --mtime="@${SOURCE_DATE_EPOCH:-$date}" \
    --owner=0 --group=0 --numeric-owner --mode=u+w,go-w,a+rX "$name"
mv "$stage/$name.tar.gz" "$BUILD/"
echo "Wrote $BUILD/$name.tar.gz"
