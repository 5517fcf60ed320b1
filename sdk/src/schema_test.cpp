#include <gmock/gmock.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <toolhost/posix.hpp>
#include <toolhost/schema.hpp>
#include <toolhost/text.hpp>

#include "random_json_test.hpp"

namespace toolhost {
namespace {

constexpr const char* kArguments =
    R"({"type": "object", "required": ["name"], "additionalProperties": false, "properties": {
  "name": {"type": "string", "minLength": 1},
  "times": {"type": "integer", "minimum": 1, "maximum": 100},
  "mode": {"enum": ["fast", "safe"]},
  "force": {"type": "boolean"},
  "pin": {"type": "integer", "writeOnly": true},
  "ports": {"type": "array", "items": {"type": "integer"}},
  "env": {"type": "object", "additionalProperties": {"type": "string"}}}})";

std::string repaired(std::string_view value, Leniency leniency = Leniency::types) {
  try {
    return Schema(JsonDocument(kArguments).root()).repair(JsonDocument(value).root(), leniency).str();
  } catch (const SchemaError& error) {
    return error.what();
  }
}

TEST(Schema, MendsWhatIsPlainlyMeant) {
  EXPECT_EQ(repaired(R"({"name": 7, "times": "50", "mode": " Safe", "force": "true", "pin": null})"),
            R"({"name":"7","times":50,"mode":"safe","force":true})");
  EXPECT_EQ(repaired(R"({"name": "x", "ports": "[80, \"443\"]", "env": {"PORT": 80}})"),
            R"({"name":"x","ports":[80,443],"env":{"PORT":"80"}})");
}

std::string make_number_array(size_t item_count) { return JsonText(std::vector<int>(item_count, 1)).str(); }

std::string make_number_object(size_t key_count) {
  JsonText object = json_object();
  for (size_t index = 0; index < key_count; ++index) object.add(cat('k', index), 1);
  return object.str();
}

TEST(Schema, DescribesALargeContainerByItsSize) {
  EXPECT_EQ(repaired(cat(R"({"name": "x", "force": )", make_number_array(100000), '}')),
            "force: expected true or false, got an array of 100000 items.");
  EXPECT_EQ(repaired(cat(R"({"name": "x", "mode": )", make_number_object(5000), '}')),
            R"(mode: expected one of "fast", "safe", got an object with 5000 keys.)");
}

TEST(Schema, CoercesAtMostTenThousandValues) {
  EXPECT_THAT(repaired(cat(R"({"name": "x", "env": )", make_number_object(10000), '}')),
              ::testing::EndsWith(R"("k9999":"1"}})"));
  EXPECT_EQ(repaired(cat(R"({"name": "x", "env": )", make_number_object(10001), '}')),
            "env.k10000: expected a string, got 1.");
}

TEST(Schema, ReportsAtMostTenFaults) { EXPECT_EQ(std::ranges::count(repaired(make_number_object(100000)), '\n'), 9); }

TEST(Schema, NamesEachFieldAtFault) {
  EXPECT_EQ(repaired(R"({"name": "x", "times": "5x"})"), R"(times: expected an integer from 1 to 100, got "5x".)");
  EXPECT_EQ(repaired(R"({"name": "x", "times": "0"})"), "times: expected an integer from 1 to 100, got 0.");
  EXPECT_EQ(repaired(R"({"name": ""})"), R"(name: expected a string of at least 1 character, got "".)");
  EXPECT_EQ(repaired(R"({"name": "x", "ports": [1, {}], "env": {"A": []}})"),
            "ports[1]: expected an integer, got {}.\nenv.A: expected a string, got [].");
  EXPECT_EQ(repaired(R"({"nmae": "x"})"),
            "nmae: unknown key. Did you mean \"name\"? The keys are: name, times, mode, force, pin, ports, env.\n"
            "name: missing; expected a string of at least 1 character.");
  EXPECT_EQ(repaired(R"({"name": "x", "pin": "hunter2"})"), "pin: expected an integer.");
}

TEST(Schema, SettingsKeepTheirTypes) {
  EXPECT_EQ(repaired(R"({"name": "x", "force": "true"})", Leniency::spelling),
            R"(force: expected true or false, got "true".)");
}

JsonText random_schema(RandomJson& random, int depth) {
  JsonText schema = json_object();
  const auto maybe = [&](size_t odds, const char* keyword, const std::vector<std::string>& values) {
    if (random.below(odds) == 0) schema.add(keyword, JsonText::raw(random.one_of(values)));
  };
  maybe(2, "type",
        {R"("string")", R"("integer")", R"("number")", R"("boolean")", R"("array")", R"("object")",
         R"(["null","integer"])"});
  for (const char* bound : {"minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems"})
    maybe(6, bound, {"0", "1", "2"});
  maybe(10, "enum", {R"([2,"a",null])", R"([true,"2",10])"});
  if (!schema.parse()["enum"]) maybe(20, "const", {"2", R"("a")"});
  maybe(5, "required", {R"(["a"])", R"(["b","c"])"});
  if (depth == 0) return schema;
  const auto inner = [&] { return random_schema(random, depth - 1).str(); };
  maybe(3, "items", {inner()});
  maybe(3, "properties", {cat(R"({"a":)", inner(), R"(,"b":)", inner(), '}')});
  maybe(3, "additionalProperties", {"false", "true", inner()});
  return schema;
}

TEST(Schema, WhatItMendsItAccepts) {
  RandomJson random(3);
  for (int round = 0; round < 4000; ++round) {
    const JsonText text = random_schema(random, 2);
    const Schema schema(text.parse().root());
    const JsonDocument value = random.value(2).parse();
    JsonText mended;
    try {
      mended = schema.repair(value.root(), Leniency::types);
    } catch (const SchemaError&) {
      ASSERT_FALSE(schema.accepts(value.root())) << text.str() << value.root().text();
      continue;
    }
    ASSERT_TRUE(schema.accepts(mended.parse().root())) << text.str() << mended.str();
    ASSERT_TRUE(!schema.accepts(value.root()) || mended == JsonText(value.root())) << text.str() << mended.str();
  }
}

TEST(Schema, AgreesWithPythonsValidator) {
  constexpr const char* kPython = "/usr/bin/python3";
  constexpr const char* kJudge = R"(
import json, sys
try: from jsonschema import Draft202012Validator as Validator
except ImportError: sys.exit(77)
wrong = [case for case in map(json.loads, sys.stdin) if Validator(case[0]).is_valid(case[1]) != case[2]]
sys.exit(json.dumps(wrong[:5]) if wrong else 0))";
  if (access(kPython, X_OK) != 0) GTEST_SKIP() << "needs python3";

  RandomJson random(4);
  const Fd cases(memfd_create("cases", 0));
  int accepted = 0;
  for (int round = 0; round < 4000; ++round) {
    const JsonText schema = random_schema(random, 2);
    const JsonText value = random.value(2);
    const bool verdict = Schema(schema.parse().root()).accepts(value.parse().root());
    accepted += verdict ? 1 : 0;
    write_all(cases.get(), json_array({schema, value, verdict}).str() + '\n');
  }
  EXPECT_THAT(accepted, ::testing::AllOf(::testing::Gt(800), ::testing::Lt(3200)));
  lseek(cases.get(), 0, SEEK_SET);
  const int status = reap(spawn({.argv = {kPython, "-X", "utf8", "-c", kJudge}, .descriptors = {cases.get(), 1, 2}}),
                          std::chrono::minutes(2));
  if (WEXITSTATUS(status) == 77) GTEST_SKIP() << "needs python3-jsonschema";
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace toolhost
