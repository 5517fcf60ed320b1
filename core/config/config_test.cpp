#include "core/config/config.hpp"

#include <gmock/gmock.h>

#include <random>

namespace toolhost {
namespace {

using ::testing::StartsWith;

Config parse(std::string_view text) { return Config::parse("/etc/my config/c.toml", text); }

std::string fault_in(std::string_view text) {
  try {
    parse(text);
    return "";
  } catch (const ConfigError& error) {
    return std::string(error.what()).substr(std::string_view("/etc/my config/").size());
  }
}

constexpr std::string_view kSample = R"(state_dir = "state"
roots = ["/srv/médias/", "../x"]
[http]
listen = "[::1]:80"
allowed_origins = ["https://app.example"]
[policy]
approval = "always"
[plugins.zebra]
path = "z.so"
prefix = "z"
[plugins.apple]
path = "/a.so"
isolate = false
colour = "red"
)";

TEST(Config, SettlesPathsAndKeepsThePluginsInOrder) {
  const Config config = parse(kSample);
  EXPECT_EQ(config.state_dir, "/etc/my config/state");
  EXPECT_THAT(config.roots, ::testing::ElementsAre("/srv/médias", "/etc/x"));
  EXPECT_EQ(config.http.address, (Address{"::1", 80}));
  const PluginConfig& zebra = config.plugins.end()[-2];
  const PluginConfig& apple = config.plugins.back();
  EXPECT_TRUE(zebra.name == "zebra" && zebra.isolated() && zebra.prefix == "z_");
  EXPECT_TRUE(apple.name == "apple" && !apple.isolated() && apple.settings.str() == R"({"colour":"red"})");
}

TEST(Config, ReadsTheSameAsPeopleSaveIt) {
  const Config config = parse(
      "\xEF\xBB\xBFstate_dir = ' state '\r\n[ policy ] \r\napproval\t= \" Always\"\r\n"
      "[http]\r\nlisten = ' LocalHost:80'\r\nallowed_origins = ['HTTPS://App.Example/']");
  EXPECT_EQ(config.state_dir, "/etc/my config/state");
  EXPECT_EQ(config.policy.approval, ApprovalPolicy::always);
  EXPECT_EQ(config.http.address, (Address{"localhost", 80}));
  EXPECT_EQ(config.http.allowed_origins, parse(kSample).http.allowed_origins);
}

TEST(Config, PointsAtEachMistake) {
  EXPECT_EQ(fault_in("[policy]\n\npaused = 'yes'"), R"(c.toml:3: policy.paused: expected true or false, got "yes".)");
  EXPECT_THAT(fault_in("\n[Policy]"), StartsWith(R"(c.toml:2: Policy: unknown key. Did you mean "policy"?)"));
  EXPECT_EQ(fault_in("roots = [\n'a',\n2]"), "c.toml:3: roots[1]: expected a string, got 2.");
  EXPECT_EQ(fault_in("[http]\ntls = { key = 'k' }"),
            "c.toml:2: http.tls.certificate: missing; expected a string of at least 1 character.");
  EXPECT_THAT(fault_in("[http]\nlisten = '0.0.0.0:1'\nauth = 'none'"),
              StartsWith("c.toml:3: http.auth: \"none\" is accepted on loopback"));
  EXPECT_THAT(fault_in("[http]\nlisten = '127.example:1'\nauth = 'none'"), StartsWith("c.toml:3: http.auth"));
  EXPECT_THAT(fault_in("[http]\nlisten = 'localhost:65536'"), StartsWith("c.toml:2: http.listen"));
  EXPECT_THAT(fault_in("[plugins.'../x']"), StartsWith("c.toml:1: plugins.../x: a plugin's name"));
  EXPECT_THAT(fault_in("a = 1\n# caf\xE9"), StartsWith("c.toml:2: the line is not UTF-8"));
  EXPECT_THAT(fault_in(std::string("\xFF\xFE[\0", 4)), StartsWith("c.toml:1: the file is UTF-16"));
}

TEST(Config, RefusesKeysThatWouldOverflowTheStack) {
  std::string key = "a";
  while (key.size() < 16000) key += ".a";
  EXPECT_THAT(fault_in(key + " = 1"), StartsWith("c.toml:1: keys nest deeper"));
  EXPECT_THAT(fault_in(key + "." + key + " = 1"), StartsWith("c.toml:1: the line is longer"));
}

TEST(Config, AnyDamageIsReadOrReportedWithALine) {
  std::mt19937 random(6);
  for (int round = 0; round < 2000; ++round) {
    std::string text(kSample);
    text[random() % text.size()] = static_cast<char>(random());
    const std::string fault = fault_in(text);
    ASSERT_TRUE(fault.empty() || ::testing::Value(fault, ::testing::ContainsRegex("^c.toml:[0-9]+:"))) << fault;
  }
}

}  // namespace
}  // namespace toolhost
