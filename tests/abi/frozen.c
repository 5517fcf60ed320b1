/* Uses the parts of the base ABI that answer at once. */
#include <stdio.h>
#include <toolhost/plugin.h>

static th_status inspect(const th_host* host, th_call* call, th_bytes input, void* data) {
  th_bytes value;
  const int32_t found = host->argument(call, "value", &value);
  (void)data;
  host->reply(call, TH_TEXT, found == TH_ARGUMENT_ABSENT ? (th_bytes){TH_LITERAL("absent")} : value);
  host->reply(call, TH_JSON, input);
  return host->get_extension(host, "no.such/1") == NULL ? TH_OK : TH_FAILED;
}

static th_status retire(const th_host* host, th_call* call, th_bytes input, void* data) {
  (void)input, (void)data;
  host->withdraw(host, TH_KIND_TOOL, "inspect");
  host->log(host, TH_LOG_WARNING, (th_bytes){TH_LITERAL("withdrawn")});
  host->reply(call, TH_TEXT, (th_bytes){TH_LITERAL("gone")});
  return TH_FAILED;
}

static th_status preview(const th_host* host, th_call* call, th_bytes input, void* data) {
  (void)input, (void)data;
  host->reply(call, TH_JSON, (th_bytes){TH_LITERAL("{\"command\": \"withdraw inspect\"}")});
  return TH_OK;
}

static void say(void* line) { fputs(line, stderr); }

static th_status start(const th_host* host, void** instance, const th_sink* error) {
  const th_offer offers[] = {
      {sizeof(th_offer),
       TH_KIND_TOOL,
       {TH_LITERAL("{\"name\":\"inspect\",\"description\":\"-\",\"effect\":\"read\"}")},
       inspect,
       NULL,
       "released\n",
       say},
      {sizeof(th_offer),
       TH_KIND_TOOL,
       {TH_LITERAL("{\"name\":\"retire\",\"description\":\"-\"}")},
       retire,
       preview,
       NULL,
       NULL},
  };
  *instance = "stopped\n";
  return host->offer(host, &offers[0], error) == TH_OK ? host->offer(host, &offers[1], error) : TH_FAILED;
}

const th_plugin th_entry = {sizeof(th_plugin), TH_ABI_VERSION, "frozen_c", "1", start, say};
