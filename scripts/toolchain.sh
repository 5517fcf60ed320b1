# shellcheck shell=bash
# Part of ./dev: checks for GCC, CMake and Node.js, which are too old in Debian, and installs them on request.

# check_tool_version NAME MINIMUM_VERSION PROGRAM OPTION: prints what is wrong, unless the version is recent enough.
check_tool_version() {
  local name=$1 minimum_version=$2 program=$3 version
  if ! has "$program"; then
    echo "$name $minimum_version or newer is required, but $program is not on the PATH."
    return
  fi
  version=$("$program" "$4" | grep -oE '[0-9]+(\.[0-9]+)*' | sed -n 1p)
  printf '%s\n' "$minimum_version" "$version" | sort --version-sort --check=quiet ||
    echo "$name $minimum_version or newer is required, but $(command -v "$program") is version ${version:-unknown}."
}

require_toolchain() {
  local errors
  errors=$(
    check_tool_version GCC 16 "${CC:-cc}" -dumpversion
    check_tool_version GCC 16 "${CXX:-c++}" -dumpversion
    check_tool_version CMake 4.4 cmake --version
    check_tool_version Node.js 26 node --version
    has npm || echo "npm is required, but it is not on the PATH."
  )
  [[ -z $errors ]] || fail "the toolchain is incomplete. See \"Toolchain\" in docs/install.md."$'\n'"$errors"
} </dev/null

# Prints the option with which Clang finds GCC's libstdc++.
get_clang_gcc_option() { echo "--gcc-install-dir=$(realpath "$(dirname "$("${CXX:-c++}" -print-libgcc-file-name)")")"; }

# install_toolchain DIRECTORY: installs conda-forge's builds, and puts in DIRECTORY/bin only the commands that a build
# calls.
install_toolchain() {
  local directory=$1 target=$HOSTTYPE-conda-linux-gnu multiarch=$HOSTTYPE-linux-gnu platform=${HOSTTYPE/x86_/} name
  has micromamba || fail "./dev toolchain needs micromamba on the PATH"
  # Two prefixes, or the compiler would link the libraries of CMake and Node.js in place of Debian's.
  install_conda_packages "$directory/gcc" {gcc,gxx}_impl_linux-"$platform"=16
  install_conda_packages "$directory/tools" cmake=4.4 nodejs=26
  # This file would write the directory into every program's run path.
  rm -f "$directory"/gcc/lib/gcc/"$target"/*/specs
  mkdir -p "$directory/bin"
  for name in cmake ctest node npm npx; do ln -sfn "../tools/bin/$name" "$directory/bin/$name"; done
  # These compilers default to a sysroot of their own, and do not know Debian's multiarch directories.
  for name in cc gcc c++ g++; do
    install -m 755 /dev/stdin "$directory/bin/$name" <<WRAPPER
#!/bin/sh
exec "\${0%/*}/../gcc/bin/$target-$name" --sysroot=/ -B/usr/lib/$multiarch -idirafter /usr/include/$multiarch "\$@"
WRAPPER
  done
}

dev_toolchain() {
  [[ $# == 1 && $1 != -* ]] || fail "usage: ./dev toolchain DIRECTORY"
  local directory
  directory=$(realpath --canonicalize-missing "$1")
  [[ -f $directory/.toolhost-toolchain || -z $(ls -A "$directory" 2>/dev/null) ]] ||
    fail "$directory is not empty. Name a new directory."
  # Marks the directory first, so that a failed download can be retried.
  install -D /dev/null "$directory/.toolhost-toolchain"
  install_toolchain "$directory"
  # shellcheck disable=SC2016
  printf 'export PATH=%q:$PATH\n' "$directory/bin"
}
