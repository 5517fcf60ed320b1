#!/usr/bin/env bash
# deb.sh BUILD FOLDER: packs a finished build as FOLDER/toolhost_VERSION_ARCHITECTURE.deb, and prints that path.
set -euo pipefail
umask 022

here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
root=$(dirname "$here")
BUILD=$(realpath "$1")
export BUILD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# notice NAME FILE
notice() { printf '\n==== %s ====\n\n' "$1" && cat "$2"; }

copyright() {
  local page=$root/plugins/console/page module package gcc_version
  gcc_version=$("$(sed -n 's/^CMAKE_CXX_COMPILER:[A-Z]*=//p' "$BUILD/CMakeCache.txt")" -dumpversion)
  cat "$root/LICENSE"
  printf "\nThe console's page, in console.so, bundles these packages from npm.\n"
  # All but the bundler itself.
  sed -n '/esbuild/d; s|^ *"node_modules/\(.*\)": {$|\1|p' "$page/package-lock.json" | while read -r module; do
    notice "$module" "$page/node_modules/$module"/LICENSE*
  done
  printf '\nThe programs hold code from the headers of these libraries, and from those of Boost\n'
  printf 'and UTF8-CPP, under the Boost Software License 1.0. toolhost-ssh-link holds parts of\n'
  printf 'the GNU C Library, under the LGPL 2.1: see /usr/share/common-licenses/LGPL-2.1.\n'
  printf '\nlibstdc++.so.6 is the C++ library of GCC %s, Copyright Free Software Foundation, Inc.,\n' "$gcc_version"
  printf 'under the GPL 3 (/usr/share/common-licenses/GPL-3) with the GCC Runtime Library Exception 3.1.\n'
  printf 'Its source is at https://gcc.gnu.org/releases.html.\n'
  for package in rapidjson-dev libcli11-dev; do notice "$package" "/usr/share/doc/$package/copyright"; done
}

# The package depends on this release's libraries, so its version names the release.
# shellcheck source=/dev/null
release=$(source /etc/os-release && echo "$ID${VERSION_ID:-}")
version=$(sed -n 's/^CMAKE_PROJECT_VERSION:STATIC=//p' "$BUILD/CMakeCache.txt")+$release
maintainer="${DEBFULLNAME:-The toolhost contributors} <${DEBEMAIL:-contributors@toolhost.invalid}>"

debian=$work/toolhost/debian
mkdir "$work/toolhost"
cp -r "$here/debian" "$debian"
control=$(<"$here/debian/control")
echo "${control/@MAINTAINER@/"$maintainer"}" >"$debian/control"
copyright >"$debian/copyright"
cat >"$debian/changelog" <<CHANGELOG
toolhost ($version) stable; urgency=medium

  * See CHANGELOG.md.

 -- $maintainer  $(date --utc --rfc-email --date="@${SOURCE_DATE_EPOCH:-$EPOCHSECONDS}")
CHANGELOG

(cd "$work/toolhost" && DEB_RULES_REQUIRES_ROOT=no debian/rules binary) >/dev/null
package=$(basename "$work"/*.deb)
mv "$work/$package" "$2/"
echo "$2/$package"
