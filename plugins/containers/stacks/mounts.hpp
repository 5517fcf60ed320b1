// The mounts that a stack's containers have although its model does not name them.
#pragma once

#include "model/node.hpp"
#include "stacks/records.hpp"

namespace toolhost::containers {

/// For judging `model`: with each mount of the stack's containers that it does not replace. Where a new container has
/// an unnamed volume, be it from its image, Compose gives it whatever the old one had there, even a bind mount.
JsonDocument with_inherited_mounts(const JsonText& model, const Stack& stack);

/// The volumes that the engine has named itself, by "SERVICE /path". Replicas have one each.
std::multimap<std::string, std::string> unnamed_volumes(const Stack& stack);

/// Only its container leads to an unnamed volume. This gives the services of `model` those of a Revision back, where
/// they have lost them since.
void reattach_volumes(const Work& work, const Stack& stack, const Texts& earlier, Node& model);

}  // namespace toolhost::containers
