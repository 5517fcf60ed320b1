#!/usr/bin/env bash
# run.sh 12|13 [--again] [--no-tests]: tries the last commit as a newcomer would, in two clean Debian systems.
# One builds from a clone, and the other gets only the results. --again keeps the first as the last run left it.
set -euo pipefail


here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
declare -A suites=([12]=bookworm [13]=trixie)
suite=${suites[$1]}
folder=${XDG_CACHE_HOME:-$HOME/.cache}/toolhost-dev/proof/$1
export ROOT_SHARE=$folder/share
mkdir -p "$ROOT_SHARE/cache/ccache"
exec 9>"$folder/lock"
flock --nonblock 9 || { echo "Another proof is using $folder." >&2 && exit 1; }

rm -rf --one-file-system "$folder/package" "$ROOT_SHARE"/{proof,prefix,toolhost.git,*.deb}
[[ $* == *--again* ]] || rm -rf --one-file-system "$folder/source" "$ROOT_SHARE/toolchain"
cp -r "$here" "$ROOT_SHARE/proof"
cp "$here/../../packaging/check.sh" "$ROOT_SHARE/proof/"
install -D "$(command -v micromamba)" "$ROOT_SHARE/bin/micromamba"
git clone --quiet --bare --single-branch --no-local "$here/../.." "$ROOT_SHARE/toolhost.git"
commit=$(git -C "$here" rev-parse --short HEAD)

# nproc obeys OMP_NUM_THREADS. The rest is how this machine reaches npm.
settings=("OMP_NUM_THREADS=$(nproc)" "npm_config_registry=$(npm config get registry)")
for name in {http,https,no}_proxy; do
  if [[ -v $name ]]; then settings+=("$name=${!name}"); fi
done
rig=("$here/../rigs/with-debian-root" "$suite")

# inside SYSTEM STEP: runs one of steps.sh.
inside() { "${rig[@]}" "$folder/$1" env "${settings[@]}" bash /share/proof/steps.sh "$2"; }

report=()
heading="Debian $1, commit $commit"
trap 'printf "%s\n" "" "$heading" "${report[@]}"' EXIT

# step TITLE COMMAND...: the first that fails ends the proof.
step() {
  local start=$SECONDS outcome=ok
  printf '\n==== %s\n' "$1"
  "${@:2}" </dev/null || outcome=FAILED
  report+=("$(printf '%-7s %5d s  %s' "$outcome" $((SECONDS - start)) "$1")")
  [[ $outcome == ok ]]
}

step "git clone, as a user with sudo" inside source clone
step "./dev names the tools that are missing" inside source check_missing_toolchain
step "./dev toolchain installs them" inside source install_toolchain
step "./dev run answers a client" inside source run
step "./dev package, and lintian" inside source package
step "./dev install, and ./dev uninstall" inside source install_from_source

step "apt installs the package, with its dependencies alone" inside package install_package
step "it serves the official client, as a plain user" \
  node "$here/client.js" "${rig[@]}" "$folder/package" runuser --login stranger --command 'toolhost serve'
step "the prefix of ./dev install runs there too, with no compiler" inside package run_prefix
step "it builds that user's plugins" inside package build_plugins
step "its manual, completions and units are in place" inside package find_extras
step "apt reinstalls and purges it, and the user's state stays" inside package remove_package

[[ $* == *--no-tests* ]] || step "./dev test" inside source run_tests
