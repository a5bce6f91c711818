#!/bin/sh
# Usage: install.sh install|uninstall   With BUILD, VERSION, PREFIX and DESTDIR in the environment.
# An installation lists its own files and the folders that it made, so either action removes exactly what an earlier
# one put there.
set -eu
umask 022

case $PREFIX in
/* | '') ;;
\~ | \~/*) PREFIX=$HOME${PREFIX#?} ;;
*) PREFIX=$PWD/$PREFIX ;;
esac
root=$DESTDIR$PREFIX
list=share/gears/installed-files

uninstall() {
    [ -f "$root/$list" ] || return 0
    # In reverse order a folder comes after what it holds.
    entries=$(LC_ALL=C sort -r "$root/$list")
    printf '%s\n' "$entries" | while IFS= read -r entry; do
        case $entry in */) ;; *) rm -f "$root/$entry" ;; esac
    done
    rm "$root/$list"
    printf '%s\n' "$entries" | while IFS= read -r entry; do
        case $entry in */) rmdir "$root/$entry" 2>/dev/null || : ;; esac
    done
}

# Usage: make_folders FILE   Makes the missing folders above FILE, and prints their names.
make_folders() {
    case $1 in */*) ;; *) return ;; esac
    [ ! -d "$root/${1%/*}" ] || return 0
    make_folders "${1%/*}"
    mkdir "$root/${1%/*}"
    printf '%s/\n' "${1%/*}"
}

# Usage: make_room FILE
make_room() {
    make_folders "$1" >>"$root/$list"
    printf '%s\n' "$1" >>"$root/$list"
    rm -f "$root/$1"
}

# Usage: put SOURCE FILE
put() {
    make_room "$2"
    cp -P "$1" "$root/$2"
    [ -L "$1" ] || chmod "$([ -x "$1" ] && echo 755 || echo 644)" "$root/$2"
}

# Usage: put_tree FOLDER DESTINATION
put_tree() {
    (cd "$1" && find . ! -type d) | sort | while IFS= read -r file; do put "$1/$file" "$2/${file#./}"; done
}

# Usage: fill TEMPLATE FILE
fill() {
    make_room "$2"
    PREFIX=$PREFIX perl packaging/fill.pl "$1" >"$root/$2"
}

install() {
    mkdir -p "$root/"
    folders=$(make_folders "$list")
    printf '%s\n' "${folders:-share/gears/}" >"$root/$list"
    for folder in bin include lib share; do put_tree "$BUILD/$folder" "$folder"; done
    put_tree docs share/doc/gears/docs
    put_tree examples share/doc/gears/examples
    put README.md share/doc/gears/README.md
    put_tree editors share/gears/editors
    put packaging/gears.mk include/gears.mk
    put_tree packaging/cmake lib/cmake/Gears
    fill packaging/GearsConfigVersion.cmake.in lib/cmake/Gears/GearsConfigVersion.cmake
    fill packaging/gears.pc.in lib/pkgconfig/gears.pc
}

if [ "$1" = uninstall ] && [ ! -f "$root/$list" ]; then echo "Gears is not installed in $root"; fi
uninstall
[ "$1" = uninstall ] || install

# The loader finds a library in a system folder only through its cache.
if [ -z "$DESTDIR" ] && [ "$(id -u)" -eq 0 ] && command -v ldconfig >/dev/null; then
    case $PREFIX in /usr | /usr/local) ldconfig ;; esac
fi
