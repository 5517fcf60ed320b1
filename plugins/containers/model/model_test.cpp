#include <gmock/gmock.h>

#include <random>

#include "engine/engine.hpp"
#include "model/dockerignore.hpp"
#include "model/masking.hpp"
#include "model/node.hpp"
#include "model/reach.hpp"

namespace toolhost::containers {
namespace {

using ::testing::HasSubstr;

std::string as_json(const std::string& yaml) try {
  return parse_yaml(yaml, "f").json().str();
} catch (const Error& error) {
  return error.what();
}

TEST(Yaml, KeepsWhatAScalarSpells) {
  EXPECT_EQ(as_json("[1, -2.5, 3.10, 0755, '7', True, yes, 22:22, ~, !!str 8]"),
            R"([1,-2.5,"3.10","0755","7",true,"yes","22:22",null,"8"])");
}

TEST(Yaml, ReadsAFileAsEditorsSaveIt) {
  EXPECT_EQ(as_json("\uFEFFa: b  \r\nc: |\r\n  d\r\n  e\r\n"), R"({"a":"b","c":"d\ne\n"})");
}

TEST(Yaml, NamesAFaultThatIsHardToSee) {
  EXPECT_THAT(as_json("a:\n\tb:\n\t\tc: d\n"), HasSubstr("not tabs"));
  EXPECT_THAT(as_json("a:\u00A0b\nc: d\n"), HasSubstr("no-break space"));
  EXPECT_THAT(as_json("```yaml\na: b\n```"), HasSubstr("Markdown fence"));
}

TEST(Yaml, WorksInMergesWithTheNearestKeyWinning) {
  EXPECT_EQ(as_json("[&a {x: 1, y: 1}, &b {y: 2, z: 2}, {<<: [*a, *b], x: 3}]"),
            R"([{"x":1,"y":1},{"y":2,"z":2},{"x":3,"y":1,"z":2}])");
}

TEST(Yaml, RefusesWhatParsersDisagreeOn) {
  EXPECT_THAT(as_json("a: 1\na: 2"), HasSubstr("line 2, column 1: the key \"a\" is there twice"));
  EXPECT_THAT(as_json("a: 1\n---\nb: 2"), HasSubstr("second document"));
  EXPECT_THAT(as_json("!!binary ZW52: 1"), HasSubstr("not supported"));
  EXPECT_THAT(as_json("a: 1 # note\rb: 2"), HasSubstr("line ends"));
  EXPECT_THAT(as_json("a: 1 # note\u2028b: 2"), HasSubstr("line ends"));
  EXPECT_THAT(as_json("&a [*a]"), HasSubstr("refers to what holds it"));
}

TEST(Yaml, RefusesToGrowWithoutBound) {
  std::string doubling = "a0: &a0 [x]\n";
  for (int at = 1; at < 30; ++at) doubling += cat('a', at, ": &a", at, " [*a", at - 1, ", *a", at - 1, "]\n");
  EXPECT_THAT(as_json(doubling), HasSubstr("too large"));
  EXPECT_THAT(as_json(std::string(100, '[') + std::string(100, ']')), HasSubstr("nested"));
}

constexpr std::string_view kTameService = R"({"image": "x", "privileged": false, "ipc": "service:db",
  "volumes": [{"type": "volume", "source": "v", "target": "/v", "volume": {}}], "logging": {"options": {"tag": "t"}},
  "networks": {"default": {}}, "deploy": {"resources": {"limits": {"memory": "1"}}}, "build": {"context": "/src"}})";

Strings reach_of(const Node& service) {
  Node model;
  model["services"]["app"] = service;
  return unconfined_settings(model.json().parse().root());
}

TEST(Reach, CountsAnUnknownKeyWhereverItStands) {
  const Node tame(JsonDocument(kTameService).root());
  ASSERT_THAT(reach_of(tame), ::testing::IsEmpty());
  std::mt19937 random(7);  // NOLINT(cert-msc51-cpp): the same run each time.
  for (int round = 0; round < 300; ++round) {
    Node service = tame;
    Node* place = &service;
    for (int step = 0; step < 4 && !place->members().empty(); ++step) {
      Node& next = place->members()[random() % place->members().size()].value;
      if (next.type() >= JsonType::array) place = &next;
    }
    if (place->type() == JsonType::array) place = &place->members()[0].value;
    (*place)[cat("key", round)] = "value";
    EXPECT_THAT(reach_of(service), ::testing::ElementsAre(HasSubstr(cat("key", round))));
  }
}

TEST(Reach, CountsAKnownKeyWithAnotherValue) {
  for (const char* service : {"privileged: true", "pid: host", "network_mode: 'container:a'", "cgroup: host",
                              "security_opt: [no-new-privileges, 'seccomp=unconfined']", "logging: {driver: syslog}",
                              "build: {context: 'https://a/b.git'}", "volumes: [{bind: {propagation: shared}}]"}) {
    EXPECT_EQ(reach_of(parse_yaml(service, "f")).size(), 1) << service;
  }
}

TEST(Mask, HidesSecretsByNameAndPlace) {
  const JsonDocument record(R"({"Env": ["DB_PASS=hunter22", "URL=db://me:p@ss@db/x", "MODE=quick"],
    "Cmd": ["serve", "--requirepass", "abc", "--token=def", "sh -c 'login hunter22'"], "Labels": {"a.token": "ghi"}})");
  const Mask mask(record["Env"]);
  EXPECT_EQ(replace_all(mask.definition(record.root(), Values::harmless).str(), kMasked, "*"),
            R"({"Env":["DB_PASS=*","URL=db://me:*@db/x","MODE=quick"],)"
            R"("Cmd":["serve","--requirepass","*","--token=*","sh -c 'login *'"],"Labels":{"a.token":"*"}})");
  EXPECT_THAT(mask.definition(record.root(), Values::none).str(), HasSubstr("MODE=[masked]"));
}

TEST(Mask, HidesAModelsSecretWhereverAServiceRepeatsIt) {
  const Node model = parse_yaml(R"(services:
    db: {image: hunter22, environment: {DB_PASSWORD: hunter22, API_KEY: "{{secret:key}}"}}
    app: {command: [cli, -a, hunter22, "{{secret:key}}"], healthcheck: {test: "get -H Authorization:Bearer abc"}})",
                                "f");
  EXPECT_EQ(replace_all(mask_model(model, Values::harmless).str(), kMasked, "*"),
            R"({"services":{"db":{"image":"hunter22","environment":{"DB_PASSWORD":"*","API_KEY":"{{secret:key}}"}},)"
            R"("app":{"command":["cli","-a","*","{{secret:key}}"],)"
            R"("healthcheck":{"test":"get -H Authorization:Bearer *"}}}})");
}

TEST(Dockerignore, MatchesFromTheRootAndLetsTheLastRuleWin) {
  const Dockerignore rules("*.md\n!READ?E.md\n./out/\n**/*.[oa]\nci", "ci/Dockerfile");
  for (const char* path : {"a.md", "out/x/y", "x.o", "x/y/z.a", "ci/run"})
    EXPECT_TRUE(rules.skips(path, false)) << path;
  for (const char* path : {"README.md", "docs/a.md", "output", "x.c", "ci/Dockerfile"})
    EXPECT_FALSE(rules.skips(path, false)) << path;
}

TEST(Frames, GivesTheSameWhereverTheStreamIsCut) {
  const std::string stream = cat(std::string("\1\0\0\0\0\0\0\2hi\2\0\0\0\0\0\1\0", 18), std::string(256, 'x'));
  for (size_t at = 0; at <= stream.size(); ++at) {
    Frames frames;
    std::string seen;
    for (const std::string& part : {stream.substr(0, at), stream.substr(at)}) {
      frames.add(part, [&](int which, std::string_view bytes) { seen += cat(which, ':', bytes.size(), ' '); });
    }
    EXPECT_EQ(seen, "1:2 2:256 ");
  }
}

TEST(Time, ReadsFractionsAndZones) {
  EXPECT_EQ(parse_time("1970-01-02T01:00:01.5+01:00"), 86401 * kBillion + kBillion / 2);
  EXPECT_EQ(engine_time(*parse_time("2025-01-31T12:00:00.000000007Z")), "1738324800.000000007");
  for (const char* text : {"", "2025-02-30", "0001-01-01T00:00:00Z", "2025-01-31T12", "hello"})
    EXPECT_FALSE(parse_time(text)) << text;
}

}  // namespace
}  // namespace toolhost::containers
