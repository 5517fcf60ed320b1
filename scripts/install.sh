# shellcheck shell=bash disable=SC2154
# Part of ./dev: installs what is missing. Nothing here reads standard input or writes standard output.

as_root() {
  if ((EUID == 0)); then
    "$@"
  elif has sudo; then
    sudo "$@"
  else
    fail "sudo is missing. Run this as root, then try again: $*"
  fi
}

has() { command -v "$1" >/dev/null; }

install_packages() {
  # On other distributions, CMake names the libraries that it cannot find.
  has dpkg-query || return 0
  local known package missing=()
  known=$(dpkg-query --show --showformat='${Package} ${db:Status-Status}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    [[ $'\n'$known == *$'\n'"$package installed"* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "dev: installing ${missing[*]}"
  # One broken package source should not stop an install from the others.
  as_root apt-get update -qq || true
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}"
} </dev/null >&2

# install_node_modules FOLDER: installs what the folder's lockfile names, unless that has been done.
install_node_modules() {
  cmp -s "$1/package-lock.json" "$1/node_modules/.installed" && return
  (cd "$1" && npm ci --ignore-scripts --no-audit --no-fund --loglevel=error)
  cp "$1/package-lock.json" "$1/node_modules/.installed"
} </dev/null >&2

install_build_tools() {
  require_toolchain
  local packages=(binutils libc6-dev make ninja-build ccache pkg-config rapidjson-dev libutfcpp-dev
    libcpp-httplib-dev libtomlplusplus-dev libspdlog-dev libfmt-dev libsqlite3-dev libcli11-dev libssl-dev
    libsodium-dev libre2-dev libcurl4-openssl-dev libarchive-dev libssh2-1-dev openssh-client libyaml-cpp-dev)
  # Boost's packages conflict with one another, so one that is there stays.
  if [[ ! -f /usr/include/boost/version.hpp ]]; then
    if grep -qsx VERSION_CODENAME=bookworm /etc/os-release; then
      packages+=(libboost1.81-dev)
    else
      packages+=(libboost-dev)
    fi
  fi
  install_packages "${packages[@]}"
  install_node_modules "$root/plugins/console/page"
}

# The rigs start these themselves, as root. Under systemd the packages would also start them for the whole machine,
# so there it is left to the owner. An engine that is there stays: Debian's would remove it.
install_servers() {
  ((EUID == 0)) || return 0
  in_ci || [[ ! -d /run/systemd/system ]] || return 0
  local packages=(openssh-server sudo docker-registry busybox-static iproute2 curl debootstrap dpkg-dev) program
  for program in dockerd:docker.io podman:podman runc:runc; do
    has "${program%:*}" || packages+=("${program#*:}")
  done
  install_packages "${packages[@]}"
  has docker || install_packages docker-cli # Apart from the engine since Debian 13.
}

install_test_tools() {
  local packages=(debhelper libgtest-dev libgmock-dev python3-jsonschema openssl ca-certificates procps fish tcsh zsh groff-base
    chromium fonts-inter curl strace python3-prometheus-client)
  has cargo || packages+=(cargo)
  install_packages "${packages[@]}"
  install_servers
  install_node_modules "$root"
} </dev/null >&2

install_lint_tools() { install_packages git clang-format-22 clang-tidy-22 shellcheck; }

# LLVM has the program that turns a report's addresses into lines.
install_sanitizers() { install_packages clang-22 libclang-rt-22-dev llvm-22 mold; }

# install_once FOLDER COMMAND...: runs the command, unless this very command has filled the folder before.
install_once() {
  local folder=$1
  shift
  [[ -f $folder/.installed && $(<"$folder/.installed") == "$*" ]] && return
  rm -rf "$folder"
  "$@"
  echo "$*" >"$folder/.installed"
} </dev/null >&2

# install_conda_packages PREFIX PACKAGE...
install_conda_packages() {
  install_once "$1" micromamba create --quiet --yes --prefix "$1" --override-channels --channel conda-forge "${@:2}"
}

# Debian has neither of these.
install_python_client() { install_conda_packages "$cache/python-client" mcp=1.28.1; }
install_powershell() { install_conda_packages "$cache/powershell" powershell=7.6; }

install_peers() {
  install_once "$cache/peers" npm install --prefix "$cache/peers" --ignore-scripts --no-audit --no-fund \
    --loglevel=error mcp-time-linux-x64@0.4.0 bash-command-mcp@0.1.5
}
