// One list of fields gives a struct its JSON Schema, its decoder and its encoder.
#pragma once

#include <concepts>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <toolhost/json.hpp>
#include <toolhost/text.hpp>
#include <utility>
#include <vector>

namespace toolhost {

/// How a C++ type maps to JSON. Specialise it with schema(), read(Json, T&) and write(const T&).
template <class T>
struct Codec;

/// One member of a struct, with the types erased so that the logic is compiled only once.
struct Field {
  std::string name;
  std::string description;
  bool required = true;
  JsonText keywords = json_object();
  JsonText (*schema)() = nullptr;
  std::function<void(Json value, void* owner)> read;
  std::function<JsonText(const void* owner)> write;
};

JsonText object_schema(const std::vector<Field>& fields, const void* defaults);
void read_field(const Field& field, Json value, void* owner);
void read_object(const std::vector<Field>& fields, Json object, void* owner);
JsonText write_object(const std::vector<Field>& fields, const void* owner);

template <class T>
concept Omissible = Codec<T>::kOptional;

/// What declaring a field needs to know of its type.
struct FieldType {
  bool required;
  JsonText (*schema)();
  void (*read)(Json value, void* member);
  JsonText (*write)(const void* member);
};

template <class T>
inline constexpr FieldType kFieldType{
    !Omissible<T>, &Codec<T>::schema, [](Json value, void* member) { Codec<T>::read(value, *static_cast<T*>(member)); },
    [](const void* member) { return Codec<T>::write(*static_cast<const T*>(member)); }};

/// `Owner{}`, which holds the defaults and shows where each member lies.
template <class Owner>
const Owner& defaults_of() {
  static const Owner defaults{};
  return defaults;
}

/// The part of Arg that is the same for every struct. Its bodies stay out of this header, since each plugin
/// declares hundreds of fields.
class AnyArg {
 public:
  AnyArg(std::string_view name, std::string_view description, const FieldType& type, const void* owner,
         const void* member);
  AnyArg(const AnyArg&);
  AnyArg& operator=(const AnyArg&) = delete;
  ~AnyArg();

  const Field& field() const { return field_; }

 protected:
  void make_optional() { field_.required = false; }
  void add_keyword(std::string_view name, const JsonText& value);
  void add_keyword(std::string_view name, double value);

 private:
  Field field_;
};

/// A field of `Owner` while it is being declared.
template <class Owner>
class Arg : public AnyArg {
 public:
  using AnyArg::AnyArg;

  /// May be left out, and then keeps the value that `Owner{}` has. A std::optional always may.
  Arg&& optional() && {
    make_optional();
    return std::move(*this);
  }
  Arg&& range(double least, double most) && { return bound("minimum", least).bound("maximum", most); }
  Arg&& length(uint32_t least, uint32_t most) && { return bound("minLength", least).bound("maxLength", most); }
  Arg&& not_empty() && { return bound("minLength", 1); }
  Arg&& one_of(const std::vector<std::string>& choices) && { return std::move(*this).keyword("enum", choices); }
  /// Masked in approvals, error messages and the audit log.
  Arg&& secret() && { return std::move(*this).keyword("writeOnly", true); }
  /// Any other JSON Schema keyword.
  Arg&& keyword(std::string_view name, const JsonText& value) && {
    add_keyword(name, value);
    return std::move(*this);
  }

 private:
  Arg&& bound(std::string_view name, double value) {
    add_keyword(name, value);
    return std::move(*this);
  }
};

template <class Owner, class Member>
Arg<Owner> arg(Member Owner::* member, std::string_view name, std::string_view description) {
  const Owner& owner = defaults_of<Owner>();
  return {name, description, kFieldType<Member>, &owner, &(owner.*member)};
}

/// The part of Fields that is the same for every struct.
struct AnyFields {
  AnyFields();
  AnyFields(const AnyFields&);
  AnyFields(AnyFields&&) noexcept;
  AnyFields& operator=(const AnyFields&);
  AnyFields& operator=(AnyFields&&) noexcept;
  ~AnyFields();

  void add(const AnyArg& declared);

  std::vector<Field> list;
};

/// The fields of `Owner`. A struct with `static Fields<Self> fields()` can be a result, a member of
/// another struct or a tool's input.
template <class Owner>
struct Fields : AnyFields {
  Fields() = default;
  Fields(std::initializer_list<Arg<Owner>> args) {
    for (const Arg<Owner>& declared : args) add(declared);
  }

  JsonText schema() const { return object_schema(list, &defaults_of<Owner>()); }
};

template <class T>
concept Described = requires {
  { T::fields() } -> std::same_as<Fields<T>>;
};

/// An enum whose values count from 0, with `enum_names(E)` beside it returning their names in order.
template <class T>
concept NamedEnum = std::is_enum_v<T> && requires(T value) { enum_names(value); };

template <NamedEnum Enum>
std::string_view name_of(Enum value) {
  return enum_names(value)[static_cast<size_t>(value)];
}

template <NamedEnum Enum>
std::optional<Enum> enum_named(std::string_view name) {
  const auto names = enum_names(Enum{});
  for (size_t i = 0; i < names.size(); ++i) {
    if (name == names[i]) return static_cast<Enum>(i);
  }
  return std::nullopt;
}

template <class T>
JsonText to_json(const T& value) {
  return Codec<T>::write(value);
}

/// Expects JSON that satisfies T's schema. Members that T does not know are passed over.
template <class T>
T from_json(Json json) {
  T value{};
  Codec<T>::read(json, value);
  return value;
}

JsonText schema_of_type(std::string_view type);

template <>
struct Codec<std::string> {
  static JsonText schema() { return schema_of_type("string"); }
  static void read(Json json, std::string& value) { value = json.string(); }
  static JsonText write(const std::string& value) { return value; }
};

template <>
struct Codec<bool> {
  static JsonText schema() { return schema_of_type("boolean"); }
  static void read(Json json, bool& value) { value = json.is_true(); }
  static JsonText write(bool value) { return value; }
};

template <std::integral Integer>
struct Codec<Integer> {
  static JsonText schema() { return schema_of_type("integer"); }
  static void read(Json json, Integer& value) {
    const auto number = json.integer();
    if (!number || !std::in_range<Integer>(*number)) throw Error(cat(abridge(json.text(), 40), " is out of range."));
    value = static_cast<Integer>(*number);
  }
  static JsonText write(Integer value) { return value; }
};

template <>
struct Codec<double> {
  static JsonText schema() { return schema_of_type("number"); }
  static void read(Json json, double& value) { value = json.number().value_or(0); }
  static JsonText write(double value) { return value; }
};

/// An object of any shape, kept as text.
template <>
struct Codec<JsonText> {
  static JsonText schema() { return schema_of_type("object"); }
  static void read(Json json, JsonText& value) { value = json; }
  static JsonText write(const JsonText& value) { return value; }
};

template <NamedEnum Enum>
struct Codec<Enum> {
  static JsonText schema() {
    const auto names = enum_names(Enum{});
    return schema_of_type("string").add("enum", std::vector<std::string>(names.begin(), names.end()));
  }
  static void read(Json json, Enum& value) {
    const auto named = enum_named<Enum>(json.string());
    if (!named) throw Error(cat('"', abridge(json.text(), 40), "\" is not one of the choices."));
    value = *named;
  }
  static JsonText write(Enum value) { return name_of(value); }
};

template <class T>
struct Codec<std::optional<T>> {
  static constexpr bool kOptional = true;
  static JsonText schema() { return Codec<T>::schema(); }
  static void read(Json json, std::optional<T>& value) {
    if (json && !json.is_null()) value = from_json<T>(json);
  }
  static JsonText write(const std::optional<T>& value) { return value ? to_json(*value) : JsonText(); }
};

template <class T>
struct Codec<std::vector<T>> {
  static JsonText schema() { return schema_of_type("array").add("items", Codec<T>::schema()); }
  static void read(Json json, std::vector<T>& values) {
    values.clear();
    for (const Json item : json.items()) values.push_back(from_json<T>(item));
  }
  static JsonText write(const std::vector<T>& values) {
    JsonText array = json_array();
    for (const T& value : values) array.push(to_json(value));
    return array;
  }
};

template <class T>
struct Codec<std::map<std::string, T>> {
  static JsonText schema() { return schema_of_type("object").add("additionalProperties", Codec<T>::schema()); }
  static void read(Json json, std::map<std::string, T>& values) {
    values.clear();
    for (const auto [key, value] : json.members()) values.emplace(key, from_json<T>(value));
  }
  static JsonText write(const std::map<std::string, T>& values) {
    JsonText object = json_object();
    for (const auto& [key, value] : values) object.add(key, to_json(value));
    return object;
  }
};

template <Described T>
struct Codec<T> {
  static JsonText schema() { return fields().schema(); }
  static void read(Json json, T& value) { read_object(fields().list, json, &value); }
  static JsonText write(const T& value) { return write_object(fields().list, &value); }

  static const Fields<T>& fields() {
    static const Fields<T> declared = T::fields();
    return declared;
  }
};

}  // namespace toolhost
