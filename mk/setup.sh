#!/bin/sh
# Usage: setup.sh GROUP...  Installs the missing Debian or Ubuntu packages of the groups build, test, bench, lint.
set -eu

fail() {
    echo "setup: $*" >&2
    exit 1
}

has_opencl_driver() {
    for driver in /etc/OpenCL/vendors/*.icd; do
        [ -e "$driver" ] && return 0
    done
    return 1
}

packages_of() {
    case $1 in
    build)
        echo gcc g++ libc6-dev binutils perl pkg-config gzip
        echo opencl-c-headers ocl-icd-libopencl1 libopenblas-dev zlib1g-dev
        has_opencl_driver || echo pocl-opencl-icd
        ;;
    test) echo libcmocka-dev libopenmpi-dev openmpi-bin ocl-icd-opencl-dev cmake gdb git graphviz spin valgrind ;;
    bench) echo clang libomp-dev libstarpu-dev libtbb-dev ocl-icd-opencl-dev pigz time libopenmpi-dev openmpi-bin ;;
    lint) echo clang clang-format clang-tidy libperl-critic-perl shellcheck ;;
    *) fail "no group of packages is called $1" ;;
    esac
}

# Only some releases have these.
optional_packages_of() {
    case $1 in
    test) echo chromium libclblast-dev oclgrind vim ;;
    bench) echo libtaskflow-cpp-dev libhwy-dev libips4o-dev ;;
    lint) echo libclang-rt-dev ;;
    esac
}

is_installed() { dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null | grep -qx installed; }
is_available() { LC_ALL=C apt-cache policy "$1" 2>/dev/null | grep -q 'Candidate: [0-9]'; }

apt_get() {
    if [ "$(id -u)" -eq 0 ]; then
        DEBIAN_FRONTEND=noninteractive apt-get "$@"
    else
        command -v sudo >/dev/null || fail "there is no sudo; as root, run: apt-get install$missing"
        sudo env DEBIAN_FRONTEND=noninteractive apt-get "$@"
    fi
}

wanted='' optional='' missing=''
for group; do
    wanted="$wanted $(packages_of "$group" | tr '\n' ' ')"
    optional="$optional $(optional_packages_of "$group")"
done
command -v apt-get >/dev/null || fail "this is not Debian or Ubuntu; install your system's equivalents of:$wanted"

for package in $wanted; do
    is_installed "$package" || missing="$missing $package"
done
[ -z "$missing" ] || apt_get update
for package in $optional; do
    if ! is_installed "$package" && is_available "$package"; then missing="$missing $package"; fi
done

if [ -z "$missing" ]; then
    echo "setup: nothing is missing"
else
    echo "setup: installing$missing"
    # shellcheck disable=SC2086 # one word for each package
    apt_get install -y --no-install-recommends $missing
fi
