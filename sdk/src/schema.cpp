#include <algorithm>
#include <array>
#include <cmath>
#include <toolhost/schema.hpp>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

constexpr uint32_t bit(JsonType type) { return 1U << static_cast<uint32_t>(type); }
constexpr uint32_t kInteger = 1U << 16U;

struct TypeName {
  std::string_view keyword;
  uint32_t bit;
  std::string_view phrase;
};
constexpr std::array<TypeName, 7> kTypes{{
    {"string", bit(JsonType::string), "a string"},
    {"integer", kInteger, "an integer"},
    {"number", bit(JsonType::number), "a number"},
    {"boolean", bit(JsonType::boolean), "true or false"},
    {"array", bit(JsonType::array), "an array"},
    {"object", bit(JsonType::object), "an object"},
    {"null", bit(JsonType::null), "null"},
}};

constexpr std::array kAnnotations{
    "$schema", "$id",      "$comment",   "title",     "description",     "default",         "examples",
    "format",  "readOnly", "deprecated", "enumNames", "contentEncoding", "contentMediaType"};

uint32_t type_bits(Json type) {
  uint32_t bits = 0;
  for (const Json item : type.items()) bits |= type_bits(item);
  if (bits != 0) return bits;
  const auto* named = std::ranges::find(kTypes, type.string(), &TypeName::keyword);
  if (named == kTypes.end()) throw Error(cat(JsonText(type).str(), " is not a JSON Schema type."));
  return named->bit;
}

/// Equal values give equal text: 1.0 and 1 are one choice.
JsonText as_choice(Json value) { return value.number() ? JsonText(*value.number()) : canonical_json(value); }

std::string describe_bounds(double least, double most, std::string_view unit) {
  const std::string from = JsonText(least).str();
  const std::string to = JsonText(most).str();
  if (std::isfinite(least) && std::isfinite(most)) return cat(unit.empty() ? " from " : " of ", from, " to ", to, unit);
  if (std::isfinite(least)) return cat(" of at least ", from, least == 1 ? unit.substr(0, unit.size() - 1) : unit);
  return std::isfinite(most) ? cat(" of at most ", to, unit) : "";
}

/// `value` for an error message. A large container is described by its size, so that it is not copied.
std::string describe_value(Json value) {
  constexpr size_t kMaxQuotedBytes = 60;
  constexpr size_t kMaxCopiedBytes = 4096;
  if (value.text().size() > kMaxCopiedBytes) {
    const size_t entry_count = value.size();
    const std::string_view plural = entry_count == 1 ? "" : "s";
    if (value.is_array()) return cat("an array of ", entry_count, " item", plural);
    if (value.is_object()) return cat("an object with ", entry_count, " key", plural);
  }
  return abridge(JsonText(value).str(), kMaxQuotedBytes);
}

bool is_one_of(const std::vector<JsonText>& choices, Json value) {
  // A container is put in canonical form only if a choice is a container of the same type.
  const auto has_same_type = [&](const JsonText& choice) { return choice.str().front() == value.text().front(); };
  if ((value.is_array() || value.is_object()) && std::ranges::none_of(choices, has_same_type)) return false;
  return std::ranges::find(choices, as_choice(value)) != choices.end();
}

std::string describe_faults(const std::vector<SchemaFault>& faults) {
  std::vector<std::string> lines;
  lines.reserve(faults.size());
  for (const SchemaFault& fault : faults) lines.push_back(fault.message());
  return join(lines, "\n");
}

}  // namespace

std::string SchemaFault::message() const {
  std::string place;
  for (const std::string& step : path)
    place += cat(place.empty() || step.starts_with('[') ? "" : ".", abridge(step, 60));
  return place.empty() ? problem : cat(place, ": ", problem);
}

SchemaError::SchemaError(std::vector<SchemaFault> found) : Error(describe_faults(found)), faults(std::move(found)) {}

Schema::Schema(Json schema) {
  if (!schema || schema.is_true()) return;
  if (!schema.is_object()) throw Error("A schema must be a JSON object.");
  if (schema["enum"] && (schema["const"] || schema["enum"].size() == 0)) {
    throw Error(R"(A schema's "enum" needs at least one choice, and no "const" beside it.)");
  }
  for (const auto [keyword, value] : schema.members()) read_keyword(keyword, value);
  has_secrets_ = secret_ || (items_ && items_->has_secrets_) || (other_members_ && other_members_->has_secrets_) ||
                 std::ranges::any_of(properties_, [](const Property& known) { return known.schema.has_secrets_; });
}

void Schema::read_keyword(std::string_view keyword, Json value) {
  const auto number = [&] {
    const auto given = value.number();
    if (!given) throw Error(cat("The schema keyword \"", keyword, "\" needs a number."));
    return *given;
  };
  if (keyword == "type") {
    types_ = type_bits(value);
  } else if (keyword == "properties") {
    for (const auto [name, schema] : value.members()) {
      Property& declared = declare(name);
      declared.schema = Schema(schema);
      declared.described = true;
    }
  } else if (keyword == "required") {
    for (const Json name : value.items()) declare(name.string()).required = true;
  } else if (keyword == "additionalProperties") {
    closed_ = value.type() == JsonType::boolean && !value.is_true();
    if (!closed_) other_members_ = std::make_shared<Schema>(value);
  } else if (keyword == "items") {
    items_ = std::make_shared<Schema>(value);
  } else if (keyword == "enum") {
    for (const Json choice : value.items()) choices_.push_back(as_choice(choice));
  } else if (keyword == "const") {
    choices_.push_back(as_choice(value));
  } else if (keyword == "minimum" || keyword == "maximum") {
    (keyword == "minimum" ? range_.least : range_.most) = number();
  } else if (keyword == "minLength" || keyword == "maxLength") {
    (keyword == "minLength" ? length_.least : length_.most) = number();
  } else if (keyword == "minItems" || keyword == "maxItems") {
    (keyword == "minItems" ? count_.least : count_.most) = number();
  } else if (keyword == "writeOnly") {
    secret_ = value.is_true();
  } else if (std::ranges::find(kAnnotations, keyword) == kAnnotations.end()) {
    throw Error(
        cat("The schema keyword \"", keyword, "\" is not supported. Leave it out, and check that in the handler."));
  }
}

Schema::Property& Schema::declare(std::string_view name) {
  const auto found = std::ranges::find(properties_, name, &Property::name);
  return found != properties_.end() ? *found : properties_.emplace_back(Property{std::string(name), {}});
}

const Schema::Property* Schema::property(std::string_view name) const {
  const auto found = std::ranges::find(properties_, name, &Property::name);
  return found != properties_.end() ? &*found : nullptr;
}

/// Null where no such member is allowed.
const Schema* Schema::member_schema(std::string_view key) const {
  static const Schema anything;
  if (const Property* known = property(key); known != nullptr && known->described) return &known->schema;
  if (closed_) return nullptr;
  return other_members_ ? other_members_.get() : &anything;
}

JsonText Schema::hide_secrets(Json value, const std::function<JsonText(Json)>& hide) const {
  if (!has_secrets_ || value.is_null()) return value;
  if (secret_ || !(value.is_object() || value.is_array()) || !has_type_of(value)) return hide(value);
  JsonText copy = value.is_object() ? json_object() : json_array();
  for (const Json item : value.items()) copy.push(items_ ? items_->hide_secrets(item, hide) : hide(item));
  for (const auto [key, member] : value.members()) {
    const Schema* schema = member_schema(key);  // Without one, the key may be a secret's, misspelt.
    copy.add(key, schema != nullptr ? schema->hide_secrets(member, hide) : hide(member));
  }
  return copy;
}

bool Schema::has_type_of(Json value) const {
  return (types_ & bit(value.type())) != 0 || ((types_ & kInteger) != 0 && value.integer());
}

/// Everything but what a container holds.
bool Schema::fits_outwardly(Json value) const {
  if (!has_type_of(value)) return false;
  if (!choices_.empty() && !is_one_of(choices_, value)) return false;
  switch (value.type()) {
    case JsonType::number:
      return range_.hold(value.number().value_or(NAN));
    case JsonType::array:
      return count_.hold(static_cast<double>(value.size()));
    case JsonType::string:
      return (length_.least <= 0 && length_.hold(static_cast<double>(value.text().size()))) ||
             length_.hold(static_cast<double>(count_characters(value.text())));
    default:
      return true;
  }
}

bool Schema::accepts(Json value) const {
  if (!fits_outwardly(value)) return false;
  if (items_) {
    for (const Json item : value.items()) {
      if (!items_->accepts(item)) return false;
    }
  }
  for (const auto [key, member] : value.members()) {
    const Schema* schema = member_schema(key);
    if (schema == nullptr || !schema->accepts(member)) return false;
  }
  return !value.is_object() ||
         std::ranges::all_of(properties_, [&](const Property& known) { return !known.required || value[known.name]; });
}

std::string Schema::expectation() const {
  std::vector<std::string> options;
  for (const JsonText& choice : choices_) options.push_back(choice.str());
  if (!options.empty()) return cat("one of ", join(options, ", "));
  for (const TypeName& type : kTypes) {
    if ((types_ & type.bit) != 0) options.emplace_back(type.phrase);
  }
  return cat(types_ == kAnyType ? "a value" : join(options, " or "), describe_bounds(range_.least, range_.most, ""),
             describe_bounds(length_.least, length_.most, " characters"),
             describe_bounds(count_.least, count_.most, " items"));
}

/// Rebuilds a value as its schema wants it, and collects what cannot be mended.
class Schema::Repair {
 public:
  explicit Repair(Leniency leniency) : lenient_types_(leniency == Leniency::types) {}

  JsonText run(const Schema& schema, Json value) {
    JsonText repaired = mend(schema, value);
    if (!faults_.empty()) throw SchemaError(std::move(faults_));
    return repaired;
  }

 private:
  JsonText mend(const Schema& schema, Json value) {
    JsonDocument meant;
    if (!schema.fits_outwardly(value)) {
      if (++coercion_count_ <= kMaxCoercions) meant = reinterpret(schema, value);
      if (!meant.root() || !schema.fits_outwardly(meant.root())) {
        // Shown in quotes, a number that is out of range would seem to have the wrong type.
        const Json shown = meant.root().number() ? meant.root() : value;
        const std::string given = schema.has_secrets_ || inside_secret_ ? "" : cat(", got ", describe_value(shown));
        return fault(cat("expected ", schema.expectation(), given, "."));
      }
      value = meant.root();
    }
    const bool was_inside = std::exchange(inside_secret_, inside_secret_ || schema.secret_);
    JsonText mended = value.is_object() ? mend_object(schema, value) : mend_items(schema, value);
    inside_secret_ = was_inside;
    return mended;
  }

  JsonText mend_items(const Schema& schema, Json value) {
    if (!value.is_array() || !schema.items_) return value;
    JsonText array = json_array();
    size_t index = 0;
    for (const Json item : value.items()) {
      if (faults_.size() >= kMaxFaults) break;
      if (!schema.items_->accepts(item)) {
        array.push(at(cat('[', index, ']'), [&] { return mend(*schema.items_, item); }));
      } else if (faults_.empty()) {
        array.push(item);
      }
      ++index;
    }
    return array;
  }

  JsonText mend_object(const Schema& schema, Json value) {
    JsonText object = json_object();
    for (const Json::Member member : value.members()) {
      if (faults_.size() >= kMaxFaults) return {};
      const Schema* expected = schema.member_schema(member.key);
      const Property* known = schema.property(member.key);
      const bool left_out = lenient_types_ && member.value.is_null() && known != nullptr && !known->required;
      if (left_out && !known->schema.accepts(member.value)) continue;
      object.add(member.key, at(member.key, [&] {
                   return expected != nullptr ? mend(*expected, member.value) : unknown(schema, member.key);
                 }));
    }
    for (const Property& known : schema.properties_) {
      if (!known.required || value[known.name]) continue;
      at(known.name, [&] { return fault(cat("missing; expected ", known.schema.expectation(), ".")); });
    }
    return object;
  }

  JsonDocument reinterpret(const Schema& schema, Json value) const {
    if (value.is_string() && !schema.choices_.empty()) {
      const std::string typed = lower_case(JsonText(trim(value.text())).str());
      for (const JsonText& choice : schema.choices_) {
        if (lower_case(choice.str()) == typed) return choice.parse();
      }
    }
    if (!lenient_types_ || schema.has_type_of(value)) return {};
    if (value.type() == JsonType::number || value.type() == JsonType::boolean) return JsonText(value.text()).parse();
    try {
      return JsonDocument(value.string());
    } catch (const Error&) {
      return {};
    }
  }

  JsonText unknown(const Schema& schema, std::string_view key) {
    std::vector<std::string> names;
    names.reserve(schema.properties_.size());
    for (const Property& known : schema.properties_) names.push_back(known.name);
    if (names.empty()) return fault("unknown key. None are taken here.");
    return fault(cat("unknown key.", did_you_mean(key, names), " The keys are: ", join(names, ", "), "."));
  }

  template <class Step>
  JsonText at(std::string_view name, Step step) {
    path_.emplace_back(name);
    JsonText result = step();
    path_.pop_back();
    return result;
  }

  JsonText fault(std::string problem) {
    if (faults_.size() < kMaxFaults) faults_.push_back({path_, std::move(problem)});
    return {};
  }

  static constexpr size_t kMaxFaults = 10;
  /// Each coercion parses a document. Past this count, a value of the wrong type is a fault.
  static constexpr size_t kMaxCoercions = 10000;
  size_t coercion_count_ = 0;
  bool lenient_types_;
  bool inside_secret_ = false;
  std::vector<std::string> path_;
  std::vector<SchemaFault> faults_;
};

JsonText Schema::repair(Json value, Leniency leniency) const { return Repair(leniency).run(*this, value); }

}  // namespace toolhost
