# shellcheck shell=bash disable=SC2154,SC2034
# Part of ./dev: the tests, with every program and plugin built under a sanitizer.

# The core's end-to-end tests, and a few of them that pass without the plugins that are on by default.
readonly core_tests=(abi acting admin approvals bad_input calls cli clients config conformance discovery
  elicited_approvals eras http isolation loading openapi plugin_hooks policy questions reload revisions routes state)
readonly quick_tests=(abi acting calls http isolation reload)

# build_sanitized SANITIZERS TARGET...
build_sanitized() {
  install_build_tools
  install_sanitizers
  install_packages libgtest-dev libgmock-dev
  local gcc_option
  gcc_option=$(get_clang_gcc_option)
  CC=clang-22 CXX=clang++-22 configure TOOLHOST_TESTS=ON CMAKE_BUILD_TYPE=Sanitize "TOOLHOST_SANITIZE=$1" \
    CMAKE_{C,CXX}_FLAGS="$gcc_option" CMAKE_LINKER_TYPE=MOLD
  compile "${@:2}"
}

# Tests that run as another user report there too.
clear_reports() {
  rm -rf "$build/reports"
  mkdir -m 1777 "$build/reports"
}

# prove_reporting FAULT...: a run without reports means something only if a fault would have left one.
prove_reporting() {
  local fault
  for fault in "$@"; do
    clear_reports
    (env -i "$build/planted_fault" "$fault" || true) &>/dev/null
    grep -qrs SUMMARY "$build/reports" || fail "a planted $fault left no report in $build/reports"
  done
  clear_reports
}

# The SDK's library is instrumented, so the plugins that tests build against it need the same compiler.
offer_compiler() {
  mkdir -p "$build/bin"
  printf '#!/bin/sh\nexec clang++-22 %q -fsanitize=%s -Qunused-arguments "$@" -Wl,-z,undefs\n' \
    "$(get_clang_gcc_option)" "$1" >"$build/bin/c++"
  chmod +x "$build/bin/c++"
  PATH=$build/bin:$PATH
}

judge_reports() {
  local reports
  mapfile -t reports < <(find "$build/reports" -type f)
  ((${#reports[@]})) || return 0
  head --verbose --lines=60 "${reports[@]:0:5}"
  fail "the sanitizers left ${#reports[@]} reports in $build/reports"
}

dev_sanitize() {
  local sanitizers=address,undefined faults=(overflow undefined leak abort) targets=(all tests)
  local names=() files_at_once=2 status=0
  if [[ ${1:-} == thread ]]; then
    shift
    sanitizers=thread faults=(race) targets=(all core_under_test core_test sdk_test)
    mapfile -t names < <(echo . && printf "$root/tests/%s.test.js\n" "${core_tests[@]}")
  fi
  [[ $* != -* && $* != quick\ * ]] || fail "usage: ./dev sanitize [thread] [quick | NAME...]"
  if [[ ${1:-} == quick ]]; then
    targets=(core_under_test)
    mapfile -t names < <(printf "$root/tests/%s.test.js\n" "${quick_tests[@]}")
  elif (($#)); then
    names=("$@")
  else
    dev_build # A test starts `./dev run`, which would otherwise spend its patience on this.
  fi

  local build=$root/build-${sanitizers%,*}
  build_sanitized "$sanitizers" planted_fault "${targets[@]}"
  prove_reporting "${faults[@]}"
  offer_compiler "$sanitizers"
  # ctest lists each test program that is not built as a failing test.
  local ctest_options=(--exclude-regex _NOT_BUILT)
  TOOLHOST_BUILD=$build run_tests "${names[@]}" || status=1
  judge_reports
  return $status
}
