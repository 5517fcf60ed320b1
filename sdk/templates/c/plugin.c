/* This needs only the one header: cc -shared -fPIC $(pkg-config --cflags toolhost) plugin.c -o my_plugin.so */
#include <stdio.h>
#include <toolhost/plugin.h>

static const char declaration[] =
    "{\"name\": \"my_plugin_greet\", \"description\": \"Greets someone by name.\", \"effect\": \"read\","
    " \"input_schema\": {\"type\": \"object\", \"required\": [\"name\"], \"additionalProperties\": false,"
    "   \"properties\": {\"name\": {\"type\": \"string\", \"description\": \"Whom to greet\", \"maxLength\": 50}}}}";

static th_status greet(const th_host* host, th_call* call, th_bytes input, void* data) {
  (void)input, (void)data;
  th_bytes name;
  host->argument(call, "name", &name); /* The host has checked it against the schema. */

  char text[256]; /* 50 characters are at most 200 bytes. */
  const int size = snprintf(text, sizeof text, "Hello, %.*s.", (int)name.size, name.data);
  host->reply(call, TH_TEXT, (th_bytes){text, (size_t)size});
  return TH_OK;
}

static th_status start(const th_host* host, void** instance, const th_sink* error) {
  (void)instance;
  const th_offer tool = {
      .size = sizeof tool,
      .kind = TH_KIND_TOOL,
      .declaration = {declaration, sizeof declaration - 1},
      .run = greet,
  };
  return host->offer(host, &tool, error);
}

const th_plugin th_entry = {
    .size = sizeof(th_plugin),
    .abi_version = TH_ABI_VERSION,
    .name = "my_plugin",
    .version = "0.1.0",
    .start = start,
};
