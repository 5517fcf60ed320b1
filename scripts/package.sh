# shellcheck shell=bash disable=SC2154
# Part of ./dev: what turns a build into something to give to others.

dev_docs() {
  dev_build all
  node "$root/scripts/reference.js" "$build" "$root/docs/tools.md"
}

dev_package() {
  has dpkg || fail "a Debian package is built on Debian. Elsewhere, use ./dev install"
  {
    dev_build all
    install_packages debhelper
  } >&2
  "$root/packaging/deb.sh" "$build" "$build"
}

# for_prefix PREFIX COMMAND...: runs the command, as root only if PREFIX is beyond this account's rights.
for_prefix() {
  local nearest
  nearest=$(realpath --canonicalize-missing "$1")
  until [[ -e $nearest ]]; do nearest=$(dirname "$nearest"); done
  if [[ -w $nearest ]]; then "${@:2}"; else as_root "${@:2}"; fi
}

dev_install() {
  local prefix=${1:-/usr/local}
  [[ $prefix != -* && $# -lt 2 ]] || fail "usage: ./dev install [PREFIX]"
  dev_build all
  for_prefix "$prefix" "$root/packaging/prefix.sh" install "$prefix" "$build"
  "$root/packaging/check.sh" "$prefix/bin/toolhost" c
  echo "dev: installed $prefix/bin/toolhost"
  [[ $(command -v toolhost) -ef $prefix/bin/toolhost ]] || echo "dev: to call it by name, put $prefix/bin first in PATH"
}

dev_uninstall() {
  local prefix=${1:-/usr/local}
  [[ $prefix != -* && $# -lt 2 ]] || fail "usage: ./dev uninstall [PREFIX]"
  for_prefix "$prefix" "$root/packaging/prefix.sh" remove "$prefix"
}

dev_proof() {
  [[ $* =~ ^1[23]( --again| --no-tests)*$ ]] || fail "usage: ./dev proof 12|13 [--again] [--no-tests]"
  ((EUID == 0)) || fail "this needs root, for debootstrap and its namespaces: sudo env PATH=\"\$PATH\" ./dev proof $*"
  require_toolchain
  install_packages debootstrap git procps
  install_node_modules "$root"
  has micromamba || fail "./dev proof needs micromamba on the PATH"
  "$root/tests/proof/run.sh" "$@"
}
