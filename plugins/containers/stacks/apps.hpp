// Several catalog apps as one stack.
#pragma once

#include "stacks/compose.hpp"

namespace toolhost::containers {

struct Assembly {
  Node model;
  Variables addresses;  // Where the other apps reach each one that has a port: "http://NAME:PORT".
};

/// Each app's main service takes the app's name and joins the stack's network. Its other services stay on a network
/// of the app's own, under the names that they know each other by.
Assembly assemble(const Work& work, const std::string& stack, const Strings& apps, const Variables& variables,
                  Strings& notes);

/// Stands for a secret of the stack in a model.
inline std::string secret_reference(std::string_view name) { return cat("{{secret:", name, "}}"); }

}  // namespace toolhost::containers
