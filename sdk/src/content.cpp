#include <toolhost/content.hpp>
#include <toolhost/text.hpp>

namespace toolhost {
namespace {

JsonText media(std::string_view type, std::string_view bytes, std::string_view mime_type) {
  return json_object({{"type", type}, {"data", base64(bytes)}, {"mimeType", mime_type}});
}

JsonText resource(std::string_view uri, std::string_view mime_type, std::string_view key, std::string_view value) {
  return json_object(
      {{"type", "resource"}, {"resource", json_object({{"uri", uri}, {"mimeType", mime_type}, {key, value}})}});
}

}  // namespace

JsonText text_block(std::string_view text) { return json_object({{"type", "text"}, {"text", text}}); }

JsonText image(std::string_view bytes, std::string_view mime_type) { return media("image", bytes, mime_type); }

JsonText audio(std::string_view bytes, std::string_view mime_type) { return media("audio", bytes, mime_type); }

JsonText text_resource(std::string_view uri, std::string_view text, std::string_view mime_type) {
  return resource(uri, mime_type, "text", text);
}

JsonText binary_resource(std::string_view uri, std::string_view bytes, std::string_view mime_type) {
  return resource(uri, mime_type, "blob", base64(bytes));
}

JsonText resource_link(std::string_view uri, std::string_view name) {
  return json_object({{"type", "resource_link"}, {"uri", uri}, {"name", name}});
}

}  // namespace toolhost
