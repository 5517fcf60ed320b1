#pragma once

#include <cstdint>
#include <limits>
#include <memory>
#include <string>
#include <toolhost/json.hpp>
#include <vector>

namespace toolhost {

struct SchemaFault {
  std::vector<std::string> path;  // Keys, and array positions as "[0]".
  std::string problem;

  /// "env.PORT: expected a string, got 80."
  std::string message() const;
};

class SchemaError : public Error {
 public:
  explicit SchemaError(std::vector<SchemaFault> found);
  std::vector<SchemaFault> faults;
};

/// How far a value may stray from its schema and still be understood.
enum class Leniency : uint8_t {
  /// Letter case and stray spaces in a choice.
  spelling,
  /// Also what models get wrong: "500" for 500, 80 for "80", and null for an argument left out.
  types,
};

/// The subset of JSON Schema that docs/abi.md lists, compiled for checking.
class Schema {
 public:
  /// Accepts everything.
  Schema() = default;
  /// Throws Error for a keyword outside the subset, since ignoring it would let bad values through.
  explicit Schema(Json schema);

  bool accepts(Json value) const;

  /// The accepted value that `value` plainly means. Throws SchemaError when there is none.
  JsonText repair(Json value, Leniency leniency) const;

  /// Whether it, or any part of it, is marked "writeOnly", as passwords are.
  bool has_secrets() const { return has_secrets_; }
  /// `value` with what `hide` gives in place of each such part, and of any part that may be one in the wrong form.
  JsonText hide_secrets(Json value, const std::function<JsonText(Json)>& hide) const;

 private:
  struct Property;
  class Repair;
  struct Bounds {
    double least = -std::numeric_limits<double>::infinity();
    double most = std::numeric_limits<double>::infinity();
    bool hold(double value) const { return value >= least && value <= most; }
  };

  void read_keyword(std::string_view keyword, Json value);
  Property& declare(std::string_view name);
  const Property* property(std::string_view name) const;
  const Schema* member_schema(std::string_view key) const;
  bool has_type_of(Json value) const;
  bool fits_outwardly(Json value) const;
  std::string expectation() const;

  static constexpr uint32_t kAnyType = ~0U;
  uint32_t types_ = kAnyType;
  bool secret_ = false;
  bool has_secrets_ = false;
  bool closed_ = false;
  Bounds range_, length_, count_;
  std::vector<JsonText> choices_;
  std::vector<Property> properties_;
  std::shared_ptr<const Schema> items_, other_members_;
};

struct Schema::Property {
  std::string name;
  Schema schema;
  bool described = false;
  bool required = false;
};

}  // namespace toolhost
