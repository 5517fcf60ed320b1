// Part of every program in a sanitized build. The settings are built in, because toolhost and the tests give their
// children an environment of their own, and often no standard error.
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define EXPORTED __attribute__((visibility("default")))
#define SETTINGS "log_path='" REPORTS "/report':log_exe_name=1:handle_abort=1:handle_sigill=1:print_stacktrace=1"

// NOLINTBEGIN(readability-identifier-naming): the runtimes and the linker chose these names.
EXPORTED const char* __asan_default_options(void) { return SETTINGS; }
EXPORTED const char* __ubsan_default_options(void) { return SETTINGS; }
EXPORTED const char* __tsan_default_options(void) { return SETTINGS ":atexit_sleep_ms=0"; }

// The search for leaks traces the process, which fails under the strace of leaks.test.js.
EXPORTED int __lsan_is_turned_off(void) {
  char status[1024] = {0};
  FILE* file = fopen("/proc/self/status", "re");
  if (file == nullptr) return 0;
  (void)fread(status, 1, sizeof status - 1, file);
  (void)fclose(file);
  return strstr(status, "TracerPid:\t0\n") == nullptr;
}

void __lsan_do_leak_check(void) __attribute__((weak));
void __real__exit(int code);

static pid_t first_process;
__attribute__((constructor)) static void note_first_process(void) { first_process = getpid(); }

// toolhost ends through _exit(), which would pass over the search for leaks. A forked copy has lost the other threads'
// stacks, so there the search would be wrong.
void __wrap__exit(int code) {
  if (__lsan_do_leak_check && getpid() == first_process) __lsan_do_leak_check();
  __real__exit(code);
}
// NOLINTEND(readability-identifier-naming)
