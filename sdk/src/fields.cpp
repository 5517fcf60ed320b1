#include <toolhost/fields.hpp>

namespace toolhost {
namespace {

bool is_worth_stating(const JsonText& fallback) {
  return fallback.str() != "\"\"" && fallback.str() != "[]" && !fallback.str().starts_with('{');
}

}  // namespace

AnyArg::AnyArg(std::string_view name, std::string_view description, const FieldType& type, const void* owner,
               const void* member)
    : field_{std::string(name), std::string(description), type.required, json_object(), type.schema, {}, {}} {
  const ptrdiff_t offset = static_cast<const char*>(member) - static_cast<const char*>(owner);
  field_.read = [&type, offset](Json value, void* into) { type.read(value, static_cast<char*>(into) + offset); };
  field_.write = [&type, offset](const void* from) { return type.write(static_cast<const char*>(from) + offset); };
}

AnyArg::AnyArg(const AnyArg&) = default;
AnyArg::~AnyArg() = default;

void AnyArg::add_keyword(std::string_view name, const JsonText& value) { field_.keywords.add(name, value); }
void AnyArg::add_keyword(std::string_view name, double value) { field_.keywords.add(name, value); }

AnyFields::AnyFields() = default;
AnyFields::AnyFields(const AnyFields&) = default;
AnyFields::AnyFields(AnyFields&&) noexcept = default;
AnyFields& AnyFields::operator=(const AnyFields&) = default;
AnyFields& AnyFields::operator=(AnyFields&&) noexcept = default;
AnyFields::~AnyFields() = default;

void AnyFields::add(const AnyArg& declared) { list.push_back(declared.field()); }

JsonText schema_of_type(std::string_view type) { return json_object({{"type", type}}); }

JsonText object_schema(const std::vector<Field>& fields, const void* defaults) {
  JsonText properties = json_object();
  std::vector<std::string> required;
  for (const Field& field : fields) {
    JsonText property = field.schema().add("description", unless_empty(field.description)).add_all(field.keywords);
    if (field.required) {
      required.push_back(field.name);
    } else if (const JsonText fallback = field.write(defaults); is_worth_stating(fallback)) {
      property.add("default", fallback);
    }
    properties.add(field.name, property);
  }
  return schema_of_type("object")
      .add("properties", properties)
      .add("required", required.empty() ? JsonText() : JsonText(required))
      .add("additionalProperties", false);
}

void read_field(const Field& field, Json value, void* owner) {
  try {
    field.read(value, owner);
  } catch (const Error& error) {
    throw Error(cat(field.name, ": ", error.what()));
  }
}

void read_object(const std::vector<Field>& fields, Json object, void* owner) {
  for (const Field& field : fields) {
    if (const Json value = object[field.name]) read_field(field, value, owner);
  }
}

JsonText write_object(const std::vector<Field>& fields, const void* owner) {
  JsonText object = json_object();
  for (const Field& field : fields) object.add(field.name, field.write(owner));
  return object;
}

}  // namespace toolhost
