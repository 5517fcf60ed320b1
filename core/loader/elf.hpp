// A plugin's file, read without running it.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace toolhost {

inline constexpr size_t kMaxLibraryBytes = size_t{1} << 30U;

/// Throws Error if `bytes` is not a whole shared library.
void check_library(std::string_view bytes);

/// The file's bytes. Throws Error if it is not a whole shared library.
std::string read_library(const std::string& path);

std::vector<std::string> exported_symbols(std::string_view library);

}  // namespace toolhost
