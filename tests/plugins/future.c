/* A plugin for a version of the ABI that does not exist yet. */
#include <stdlib.h>
#include <toolhost/plugin.h>

static th_status start(const th_host* host, void** instance, const th_sink* error) {
  (void)host, (void)instance, (void)error;
  abort();
}

const th_plugin th_entry = {sizeof(th_plugin), 999, "future", "1.0.0", start, nullptr};
