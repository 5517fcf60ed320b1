# shellcheck shell=bash disable=SC2154
# Part of ./dev: runs the C++ tests through ctest, and the end-to-end tests through Node's runner.

# refuse_skips REPORT PATTERN: a skip is fine on a user's machine, but CI must have all that the tests need.
refuse_skips() {
  if in_ci && grep -E "$2" "$1" >&2; then fail "these tests were skipped, which is a failure in CI"; fi
}

run_ctest() {
  ctest --test-dir "$build" --parallel "$(nproc)" --output-on-failure --no-tests=error \
    --output-junit "$build/ctest.xml" "${ctest_options[@]}" "$@" || return
  refuse_skips "$build/ctest.xml" '<testcase .*status="(notrun|disabled)"'
}

run_node_tests() {
  node --test --test-concurrency="${files_at_once:-$(($(nproc) + 1))}" \
    --test-reporter=spec --test-reporter-destination=stdout \
    --test-reporter=tap --test-reporter-destination="$build/node.tap" "$@" || return
  refuse_skips "$build/node.tap" '^ *(not )?ok .* # (SKIP|TODO)'
}

# run_tests [NAME...]: on what has been built.
run_tests() {
  local name status=0 files=() patterns=()
  for name in "$@"; do
    if [[ $name == *.js ]]; then files+=("$name"); else patterns+=("$name"); fi
  done
  if (($# == 0)); then files=("$root"/tests/{,stress/}*.test.js) patterns=(.); fi

  install_test_tools
  if has micromamba; then
    install_python_client
    install_powershell
    export TOOLHOST_TEST_POWERSHELL=$cache/powershell/powershell/pwsh
    export TOOLHOST_TEST_PYTHON=$cache/python-client/bin/python
  fi

  if ((${#patterns[@]})); then run_ctest --tests-regex "$(IFS='|' && echo "${patterns[*]}")" || status=1; fi
  if ((${#files[@]})); then run_node_tests "${files[@]}" || status=1; fi
  return $status
}

dev_test() {
  install_build_tools
  install_test_tools
  configure TOOLHOST_TESTS=ON
  compile all tests
  run_tests "$@"
}
