# shellcheck shell=bash disable=SC2154
# Part of ./dev: the formatters and linters.

readonly c_files='\.(c|h|cpp|hpp)$'
readonly js_files='\.(js|ts|tsx)$'
readonly prettier_files='\.(js|ts|tsx|json|css|html)$'
readonly shell_files='\.(sh|bash)$|^dev$|^\.ci/run$|^tests/rigs/with-'

# Goes to the root, and sets `files` to the given files, or else to all that git would track.
choose_files() {
  local file listed
  install_build_tools
  install_lint_tools
  install_test_tools
  if (($#)); then
    listed=$(realpath --canonicalize-existing --relative-to="$root" -- "$@")
  else
    listed=$(git -C "$root" -c core.quotePath=false ls-files --cached --others --exclude-standard)
  fi
  cd "$root" || exit
  PATH=$root/node_modules/.bin:$PATH
  files=()
  while IFS= read -r file; do
    if [[ -d $file ]]; then fail "$file is a folder: name the files in it"; fi
    if [[ -f $file ]]; then files+=("$file"); fi
  done <<<"$listed"
}

# on PATTERN COMMAND...: runs the command on the chosen files that match, if there are any.
on() {
  local file matching=()
  for file in "${files[@]}"; do
    if [[ $file =~ $1 ]]; then matching+=("$file"); fi
  done
  ((${#matching[@]})) || return 0
  echo "dev: $2, ${#matching[@]} files"
  "${@:2}" "${matching[@]}"
}

# tsconfig.json says which files have types; tsc would ignore it if it were given any.
check_types() { tsc --project "$root" && tsc --project "$root/plugins/console/page"; }

clang_tidy() { node scripts/tidy.js "$build" "$cache/tidy" "$(get_clang_gcc_option)" "$@"; }

dev_lint() {
  local build=$root/build-lint status=0
  choose_files "$@"
  configure TOOLHOST_TESTS=ON CMAKE_DISABLE_PRECOMPILE_HEADERS=ON TOOLHOST_UNITY_GROUP_BYTES=1000000
  compile --quiet build.ninja # Brings new files into compile_commands.json.
  on "$c_files" clang-format-22 --dry-run --Werror || status=1
  on "$shell_files" shellcheck --external-sources || status=1
  on "$prettier_files" prettier --check --log-level=warn || status=1
  on "$js_files" eslint --max-warnings=0 || status=1
  on "$js_files" check_types || status=1
  on "$c_files" clang_tidy || status=1
  return $status
}

dev_format() {
  choose_files "$@"
  on "$c_files" clang-format-22 -i
  on "$prettier_files" prettier --write --log-level=warn
}
