#!/usr/bin/env bash
# prefix.sh install PREFIX BUILD: installs a finished build, in place of an earlier installation.
# prefix.sh remove PREFIX: removes it.
set -euo pipefail
umask 022

prefix=$(realpath --canonicalize-missing "$2")
# Names each installed file, relative to the prefix.
manifest=share/toolhost/installed-files

remove() {
  cd "$prefix"
  xargs --delimiter='\n' --arg-file="$manifest" rm -f --
  # Folders such as bin may be shared, so only toolhost's own go.
  find {include,lib,lib/cmake,share,share/doc}/toolhost -type d -empty -delete
}

if [[ $1 == remove ]]; then
  if [[ ! -f $prefix/$manifest ]]; then
    echo "./dev install has put nothing in $prefix. Name the prefix that it was given." >&2
    exit 1
  fi
  remove
  exit
fi

# A build that cannot be installed leaves the earlier installation alone.
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
# sudo resets PATH, so this is the CMake that configured the build.
cmake=$(sed -n 's/^CMAKE_COMMAND:INTERNAL=//p' "$3/CMakeCache.txt")
env --unset=DESTDIR "$cmake" --install "$3" --prefix "$stage" >/dev/null
# The build folder stays its user's, also after sudo.
rm -f "$3/install_manifest.txt"
touch "$stage/$manifest"
find "$stage" ! -type d -printf '%P\n' >"$stage/$manifest"

mkdir -p "$prefix"
if [[ -f $prefix/$manifest ]]; then remove; fi
# Files only, so that folders which exist keep their owner and mode.
tar --create --directory="$stage" --verbatim-files-from --files-from="$stage/$manifest" |
  tar --extract --directory="$prefix" --no-same-owner
