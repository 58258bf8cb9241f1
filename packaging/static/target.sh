# shellcheck shell=bash
# The places and the compiler for one architecture. Source it, with the architecture as $1.

cd "$(dirname "${BASH_SOURCE[0]}")/../.." || exit
arch=${1-}
case $arch in
  amd64) processor=x86_64 ;;
  arm64) processor=aarch64 ;;
  *) echo "The architecture must be amd64 or arm64" >&2; exit 2 ;;
esac
triplet=$processor-linux-gnu
work=build-static/$arch
sysroot=$PWD/$work/libraries/sysroot

# Usage: configure SOURCE_DIR BUILD_DIR CMAKE_OPTION...
configure() {
  PKG_CONFIG_SYSROOT_DIR=$sysroot PKG_CONFIG_PATH='' \
    PKG_CONFIG_LIBDIR=$sysroot/usr/lib/pkgconfig:$sysroot/usr/lib/$triplet/pkgconfig:$sysroot/usr/share/pkgconfig \
    cmake -S "$1" -B "$2" -G Ninja --log-level=WARNING --no-warn-unused-cli -Wno-dev -Wno-deprecated \
    -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_SYSTEM_PROCESSOR=$processor -DCMAKE_SYSROOT="$sysroot" \
    -DCMAKE_C_COMPILER=$triplet-gcc -DCMAKE_CXX_COMPILER=$triplet-g++ -DCMAKE_BUILD_TYPE=Release -DBUILD_TESTING=OFF \
    -DCMAKE_FIND_ROOT_PATH_MODE_{INCLUDE,LIBRARY,PACKAGE}=ONLY -DCMAKE_FIND_ROOT_PATH_MODE_PROGRAM=NEVER \
    -DCMAKE_{C,CXX}_FLAGS="-ffile-prefix-map='$PWD/'=" "${@:3}"
}
