#pragma once

#include <string_view>
#include <toolhost/plugin.hpp>

namespace everything {

void add_content_tools(toolhost::Plugin& plugin);
void add_notifying_tools(toolhost::Plugin& plugin);
void add_form_tools(toolhost::Plugin& plugin);
void add_question_tools(toolhost::Plugin& plugin);
void add_prompts(toolhost::Plugin& plugin);
void add_resources(toolhost::Plugin& plugin);

/// A PNG file of one red pixel.
std::string_view red_pixel();

}  // namespace everything
