#!/bin/sh
# Makes $BUILD/gears_$VERSION_ARCHITECTURE.deb of what is built. DEBFULLNAME and DEBEMAIL name its maintainer,
# who is otherwise the user.
set -eu
umask 022

command -v dpkg-deb >/dev/null || {
    echo "make deb needs dpkg-deb" >&2
    exit 1
}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
root=$stage/root
architecture=$(dpkg --print-architecture)
package=$BUILD/gears_${VERSION}_$architecture.deb
maintainer="${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@$(uname -n)}>"
library=$(readlink "$BUILD/lib/libgears.so")

PREFIX=/usr DESTDIR=$root sh packaging/install.sh install
rm "$root/usr/share/gears/installed-files"
chmod 644 "$root/usr/lib/libgears.so.$VERSION"
strip --strip-unneeded -R .comment "$root/usr/lib/libgears.so.$VERSION" "$root/usr/bin/gears-info" "$root/usr/bin/gears-trace"
strip --strip-debug "$root"/usr/lib/*.a
find "$root/usr" -type f -perm -u+x -exec perl -pi -e 's{\A#!/usr/bin/env perl$}{#!/usr/bin/perl}' {} +
cat >"$root/usr/share/doc/gears/changelog" <<END
gears ($VERSION) unstable; urgency=medium

  * Gears $VERSION.

 -- $maintainer  $(date -uR -d "@${SOURCE_DATE_EPOCH:-$(date +%s)}")
END
gzip -9n "$root"/usr/share/man/man*/* "$root/usr/share/doc/gears/changelog"

mkdir "$root/DEBIAN"
(cd "$root" && find usr -type f -exec md5sum {} +) >"$root/DEBIAN/md5sums"
echo 'activate-noawait ldconfig' >"$root/DEBIAN/triggers"
echo "libgears ${library##*.} gears (>= $VERSION)" >"$root/DEBIAN/shlibs"
cat >"$root/DEBIAN/control" <<END
Package: gears
Version: $VERSION
Architecture: $architecture
Maintainer: $maintainer
Section: devel
Priority: optional
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: libc6 (>= $(getconf GNU_LIBC_VERSION | cut -d ' ' -f 2)), libc6-dev, gcc | clang, perl (>= 5.26)
Recommends: ocl-icd-libopencl1, pocl-opencl-icd | opencl-icd
Suggests: libopenmpi-dev, openmpi-bin, graphviz
Description: C with tasks for every core and the GPU
 Gears is C plus a few words, and a runtime, for programs that use every core
 and the GPU with no locks and no OpenCL host code. This package has the
 compiler driver, the libraries, their headers and the debugging tools.
END
dpkg-deb --root-owner-group -Zgzip --build "$root" "$package" >/dev/null
echo "Wrote $package"
