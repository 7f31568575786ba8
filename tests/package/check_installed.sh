#!/usr/bin/env bash
# Usage: check_installed.sh PREFIX COMMAND COMPONENT...
#
# Uses an installed copy from outside the checkout, as a user would: its command, and its library
# through CMake and pkg-config, from C++ and C. It must have the components.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"
prefix=$1 command=$2
shift 2
components=" $* "

# The cpu back end must find its compiler in the installed copy.
export WAVEKILN_DEVICE=simulated
libraries=wavekiln
if [[ $components == *" cpu "* ]]; then
  WAVEKILN_DEVICE=cpu
  libraries+=" wavekiln_jit"
fi

# The system's own prefix needs no pointing at.
hints=()
if [[ $prefix != /usr ]]; then
  hints=("-DCMAKE_PREFIX_PATH=$prefix")
  PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name wavekiln.pc)")
  export PKG_CONFIG_PATH
fi
# pkg-config escapes spaces with backslashes.
# shellcheck disable=SC2162
read -a flags < <(pkg-config --cflags --libs wavekiln)
# shellcheck disable=SC2162
read -a c_flags < <(pkg-config --cflags --libs wavekiln-c)
# shellcheck disable=SC2162
read libdir < <(pkg-config --variable=libdir wavekiln)
[[ $prefix == /usr ]] || flags+=("-Wl,-rpath,$libdir") c_flags+=("-Wl,-rpath,$libdir")

version=$(pkg-config --modversion wavekiln)
for soname in "libwavekiln.so.${version%.*}" "libwavekiln_c.so.${version%%.*}"; do
  [[ $(readelf --dynamic "$libdir/$soname") == *"soname: [$soname]"* ]] || fail "the soname is not $soname"
done
for library in "$libdir"/libwavekiln*.so."${version%.*}" "$libdir/libwavekiln_c.so.${version%%.*}"; do
  "$here/check_exports.sh" "$library" "$prefix/include/wavekiln" || fail "$library exports too much"
done
for binary in "$prefix/bin/wavekiln" "$libdir"/{libwavekiln*,wavekiln_checks}; do
  dynamic=$(readelf --dynamic "$binary")
  if grep -iE 'NEEDED.*(cuda|nvrtc|cublas|nccl|vulkan|openblas|llvm|libEGL|libGL|libOpenGL|wgpu)' <<<"$dynamic"; then
    fail "$binary is linked with that vendor's library"
  fi
  [[ ! $dynamic =~ path:\ \[([^]]*:)?[^$] ]] || fail "$binary looks for libraries in a fixed folder"
done

loads "$prefix" "$libraries" "$command" bench add:1000 --device "$WAVEKILN_DEVICE"
"$command" selftest runtime/graphs random/1 --device "$WAVEKILN_DEVICE"

make_project app
wanted=(command "$@")
"$CMAKE" -S app -B app/build "${hints[@]}" "-DCOMPONENTS=${wanted[*]}" >/dev/null
"$CMAKE" --build app/build >/dev/null
prints "12 22" loads "$prefix" "$libraries" app/build/app
refused "has no component abacus; it has .*simulated" "$CMAKE" app/build -DCOMPONENTS=abacus

# shellcheck disable=SC2086
"$CXX" ${CXXFLAGS:-} -std=c++20 app/main.cpp "${flags[@]}" -o by_pkg_config
prints "12 22" loads "$prefix" "$libraries" ./by_pkg_config

make_project c_app
"$CMAKE" -S c_app -B c_app/build "${hints[@]}" >/dev/null
"$CMAKE" --build c_app/build >/dev/null
loads "$prefix" "$libraries" c_app/build/c_app
"$CC" c_app/from_c.c "${c_flags[@]}" -o c_by_pkg_config
loads "$prefix" "$libraries" ./c_by_pkg_config
for program in c_app/build/c_app c_by_pkg_config; do
  [[ $(readelf --dynamic $program) != *libwavekiln.so* ]] || fail "$program is tied to this minor release"
done

if [[ $components == *" collectives "* ]]; then
  [[ $(pkg-config --libs wavekiln-collectives) == *"-lwavekiln_collectives"*"-lwavekiln"* ]] ||
    fail "pkg-config is wrong about the collectives"
fi

# The installed manifest must lead the loader to the installed driver, and that to its compiler.
if [[ $components == *" driver "* ]]; then
  WAVEKILN_DEVICE=vulkan prints "12 22" \
    loads "$prefix" "vulkan wavekiln_vulkan wavekiln_jit" "$command" exec -- app/build/app
fi
