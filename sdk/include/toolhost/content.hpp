// Content blocks for Call::add(). `bytes` are raw: they are encoded here.
#pragma once

#include <string_view>
#include <toolhost/json.hpp>

namespace toolhost {

JsonText text_block(std::string_view text);
JsonText image(std::string_view bytes, std::string_view mime_type);
JsonText audio(std::string_view bytes, std::string_view mime_type);
JsonText text_resource(std::string_view uri, std::string_view text, std::string_view mime_type = "text/plain");
JsonText binary_resource(std::string_view uri, std::string_view bytes, std::string_view mime_type);
JsonText resource_link(std::string_view uri, std::string_view name);

/// In a prompt, makes a block the assistant's message in place of the user's.
inline JsonText from_assistant(JsonText block) { return block.add("role", "assistant"); }

}  // namespace toolhost
