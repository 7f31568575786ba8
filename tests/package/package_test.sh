#!/usr/bin/env bash
# Usage: package_test.sh SOURCE BUILD PART...
#
# Installs a build, moves the copy, and uses it from outside the tree as a user would. Its parts
# are the back ends that it has, and `driver`.
set -euo pipefail
source_folder=$1 build=$2
shift 2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
unset LD_LIBRARY_PATH WAVEKILN_DEVICE DESTDIR
export WAVEKILN_CACHE_DIR=$work/cache

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# Naming the one component leaves the manifest of a real installation alone.
"$CMAKE" --install "$build" --prefix "$work/first" --component Unspecified >/dev/null
prefix="$work/moved here"
mv first "$prefix"

if grep -rlIF -e "$source_folder/" -e "$build/" -e "$work/first" "$prefix"; then
  fail "those installed files name a folder of the build"
fi
while IFS= read -r -d '' binary; do
  dynamic=$(readelf --dynamic "$binary")
  if grep -iE 'NEEDED.*(cuda|nvrtc|cublas|vulkan|openblas|llvm|libEGL|libGL|libOpenGL|wgpu)' <<<"$dynamic"; then
    fail "$binary is linked with that vendor's library"
  fi
  [[ $dynamic != *"$build/"* ]] || fail "$binary looks for libraries in the build"
done < <(find "$prefix" -type f \( -path '*/bin/*' -o -name '*.so*' \) -print0)

# The cpu back end must find its compiler in the installed copy.
device=simulated
[[ " $* " != *" cpu "* ]] || device=cpu
"$prefix/bin/wavekiln" bench add:1000 --device "$device"
"$prefix/bin/wavekiln" selftest runtime/graphs random/1 --device "$device"

# The installed manifest must lead the loader to the installed driver, and that to its compiler.
if [[ " $* " == *" driver "* ]]; then
  LD_DEBUG=files LD_DEBUG_OUTPUT=$work/loaded "$prefix/bin/wavekiln" exec -- \
    "$prefix/bin/wavekiln" bench add:1000 --device vulkan
  for library in vulkan jit; do
    loaded=$(sed -n "s/.*calling init: \(.*libwavekiln_$library.*\)/\1/p" loaded.* | sort -u)
    [[ -f $loaded && $(realpath "$loaded") == "$(realpath "$prefix")"/* ]] ||
      fail "libwavekiln_$library was not loaded from the installed copy alone: $loaded"
  done
fi

cp -r "$source_folder/tests/package/app" "$source_folder/examples" .
cp examples/first_steps.cpp app/main.cpp
for project in app examples; do
  "$CMAKE" -S "$project" -B "$project/build" -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
  "$CMAKE" --build "$project/build"
done
[[ $(app/build/app) == $'saxpy: 12 24 36\nmatmul: 1 2 3 3 4 7' ]] || fail "the app's output is wrong"
for example in examples/*.cpp; do
  WAVEKILN_DEVICE=$device "examples/build/$(basename "$example" .cpp)"
done
