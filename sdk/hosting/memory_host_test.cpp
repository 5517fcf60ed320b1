#include <gmock/gmock.h>

#include <toolhost/ask.hpp>
#include <toolhost/secrets.hpp>
#include <toolhost/service.hpp>
#include <toolhost/store.hpp>
#include <toolhost/testing.hpp>

namespace {

using toolhost::arg;
using toolhost::Call;
using toolhost::Fields;
using toolhost::testing::Host;

struct Count {
  int8_t by = 1;
  static Fields<Count> fields() { return {arg(&Count::by, "by", "How many").optional()}; }
};

struct Doubler {
  static constexpr const char* kName = "doubler";
  static constexpr const char* kProvider = "other";
  using Request = Count;
  using Reply = Count;
};

}  // namespace

TOOLHOST_PLUGIN(plugin, "sample", "1") {
  const toolhost::Store store(plugin);
  plugin.tool<Count>("add", "Adds.").mutates().run([store, step = plugin.settings<Count>().by](const Count& input) {
    return store.update<Count>("total",
                               [&](Count& total) { total.by = static_cast<int8_t>(total.by + step * input.by); });
  });
  plugin.tool("ask", "Asks.").run([doubler = toolhost::Use<Doubler>(plugin)](Call& call) {
    call.progress(1, 2);
    return doubler(toolhost::ask_user<Count>(call, "count", "How many?").value_or(Count{0}), call);
  });
  plugin.tool("mask", "Masks.").run([secrets = toolhost::Secrets(plugin)] {
    return secrets.mask("open sesame, open ses", true);
  });
  plugin.tool("throw", "Throws.").run([]() -> std::string { throw 42; });
}

namespace {

TEST(MemoryHost, KeepsSettingsAndDocuments) {
  Host host({.settings = R"({"by": 10})"});
  EXPECT_EQ(host.call("add").json["by"].integer(), 11);
  EXPECT_EQ(host.call("add", R"({"by": "2"})").json["by"].integer(), 31);
  EXPECT_THROW(Host({.settings = R"({"bye": 1})"}), toolhost::Error);
}

TEST(MemoryHost, ReportsFailuresAsResults) {
  Host host;
  EXPECT_EQ(host.call("add", R"({"by": 1.5})").text, "by: expected an integer, got 1.5.");
  EXPECT_EQ(host.call("add", R"({"by": 300})").text, "by: 300 is out of range.");
  EXPECT_TRUE(host.call("throw").failed);
}

TEST(MemoryHost, MasksAsTheRealHostDoes) {
  Host host;
  host.world().secrets["door"] = "open sesame";
  EXPECT_EQ(host.call("mask").text, "[masked], [masked]");
}

TEST(MemoryHost, PlaysTheClientAndOtherPlugins) {
  Host host;
  host.world().services["doubler"] = [](toolhost::Json request) {
    return toolhost::json_object({{"by", 2 * request["by"].integer().value_or(0)}});
  };
  host.world().answers["count"] = toolhost::JsonText::raw(R"({"action":"accept","content":{"by":21}})");
  EXPECT_EQ(host.call("ask").json["by"].integer(), 42);
  EXPECT_THAT(host.reports(), ::testing::ElementsAre(R"({"progress":1,"total":2})"));

  host.world().answers["count"] = toolhost::JsonText::raw(R"({"action":"accept","content":{"by":"many"}})");
  EXPECT_THAT(host.call("ask").text, ::testing::HasSubstr("does not fit the question"));
}

}  // namespace
