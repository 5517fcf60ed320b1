// Image registries: logging in, and pulling.
#pragma once

#include "work.hpp"

namespace toolhost::containers {

/// The X-Registry-Auth header for this image's registry, from the secret store or else from Docker's own log-in.
std::pair<std::string, std::string> registry_log_in(const Work& work, std::string_view image);
/// The X-Registry-Config header, which a build takes for all the images that it starts from.
std::pair<std::string, std::string> registry_log_ins(const Work& work, const Strings& images);

/// The repository, and the tag or digest; "latest" if there is neither.
std::pair<std::string, std::string> split_image(std::string_view image);

/// Reports its progress.
void pull(const Work& work, const std::string& image);
void pull_if_missing(const Work& work, const std::string& image);

}  // namespace toolhost::containers
