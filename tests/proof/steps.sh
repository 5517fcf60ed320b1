#!/usr/bin/env bash
# steps.sh STEP: one step of run.sh, as root inside a clean Debian system.
set -euo pipefail

[[ -d /share/toolhost.git ]] || { echo "Run this through ./dev proof." >&2 && exit 2; }

apt_install() { DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "$@" >/dev/null; }

prepare() {
  echo force-unsafe-io >/etc/dpkg/dpkg.cfg.d/throw-away
  apt-get update -qq
  id "$1" &>/dev/null || useradd --create-home --shell /bin/bash "$1"
}

# as USER SCRIPT: runs it with a plain user's PATH, in that user's home folder.
as() {
  runuser --user "$1" -- env --chdir="/home/$1" PATH=/usr/local/bin:/usr/bin bash -euo pipefail -c "$2"
}

# shellcheck disable=SC2016
readonly use_toolchain='PATH=/share/toolchain/bin:$PATH'

in_clone() {
  XDG_CACHE_HOME=/share/cache NODE_EXTRA_CA_CERTS=/etc/ssl/certs/ca-certificates.crt \
    as builder "$use_toolchain; cd toolhost; $1"
}

clone() {
  prepare builder
  apt_install git sudo ca-certificates
  echo 'builder ALL=(ALL) NOPASSWD: ALL' >/etc/sudoers.d/builder
  chown -R builder /share
  as builder 'rm -rf toolhost; git -c advice.detachedHead=false clone --quiet file:///share/toolhost.git'
}

check_missing_toolchain() {
  if as builder 'toolhost/dev build' 2>/tmp/errors; then return 1; fi
  for tool in 'GCC 16' 'CMake 4.4' 'Node.js 26'; do grep "^$tool or newer is required" /tmp/errors; done
}

install_toolchain() {
  # shellcheck disable=SC2016
  MAMBA_SSL_VERIFY=/etc/ssl/certs/ca-certificates.crt as builder 'PATH=/share/bin:$PATH toolhost/dev toolchain /share/toolchain'
}

# CI=true makes a warning of this release's compiler an error.
run() {
  local hello='{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-11-25",'
  hello+='"capabilities":{},"clientInfo":{"name":"proof","version":"1"}}}'
  in_clone 'CI=true ./dev run' <<<"$hello" >/tmp/answer
  grep '^{.*"serverInfo":{"name":"toolhost"' /tmp/answer | cut -c 1-120
  [[ $(wc -l </tmp/answer) == 1 ]]
}

run_tests() { in_clone './dev test'; }

package() {
  # shellcheck disable=SC2016
  in_clone 'cp "$(./dev package)" /share/'
  apt_install lintian
  as builder 'lintian --fail-on error,warning /share/*.deb'
}

install_from_source() {
  in_clone './dev install /share/prefix'
  in_clone './dev install'
  in_clone './dev uninstall'
  ! find /usr/local -name '*toolhost*' | grep .
}

install_package() {
  prepare stranger
  apt_install /share/*.deb
  as stranger '/share/proof/check.sh /usr/bin/toolhost'
}

# The package has brought the libraries that toolhost needs.
run_prefix() {
  if compgen -G '/usr/bin/*gcc*'; then return 1; fi
  as stranger '/share/proof/check.sh /share/prefix/bin/toolhost'
}

build_plugins() {
  apt_install binutils libc6-dev make
  as stranger "$use_toolchain; /share/proof/check.sh /usr/bin/toolhost c cpp"
}

find_extras() {
  apt_install man-db bash-completion zsh fish systemd
  as stranger 'man toolhost | grep "toolhost serve"'
  as stranger 'source /usr/share/bash-completion/bash_completion; __load_completion toolhost; complete -p toolhost'
  as stranger "zsh -c 'autoload compinit; compinit; print \$_comps[toolhost]' | grep _toolhost"
  as stranger "fish -c 'complete --do-complete \"toolhost appr\"' | grep approvals"
  systemd-analyze verify toolhost.service
  as stranger 'XDG_RUNTIME_DIR=~ systemd-analyze --user verify toolhost.service'
  ! find /etc/systemd -name toolhost.service | grep .
}

remove_package() {
  as stranger 'toolhost token create kept >/dev/null'
  apt_install --reinstall /share/*.deb
  as stranger 'toolhost token list | grep kept'
  apt-get purge -qq -y toolhost >/dev/null
  [[ -s /home/stranger/.local/state/toolhost/toolhost.db ]]
  ! find /usr /etc /var/lib -name '*toolhost*' | grep .
}

"$1"
