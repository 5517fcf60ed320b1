// Files that belong to the person, or to their other programs.
#pragma once

#include <string>
#include <string_view>

#include "core/base/files.hpp"

namespace toolhost::setup {

/// Writes a new file that is private to its owner, and the folders above it. Throws Error if it exists.
void create_file(const std::string& path, std::string_view text);

/// A text file, as it was when it was read. A link to it stays a link, and it keeps its owner, mode and BOM.
class UserFile {
 public:
  /// One that is missing counts as empty. Throws Error.
  explicit UserFile(std::string path);

  const std::string& path() const { return path_; }
  /// Without the BOM.
  const std::string& text() const { return text_; }
  /// `lines` with this file's line ends.
  std::string in_its_style(std::string_view lines) const;

  /// Keeps a backup, then replaces the content. Returns what to tell the person. Throws Error, also if
  /// another process has changed the file since it was read, or has it open for writing.
  std::string write(std::string_view text, bool holds_secret = false) const;

 private:
  std::string path_;
  std::string target_;
  bool exists_;
  std::string bom_, text_;
};

/// The refusal to replace `what`.
Error differs(const UserFile& file, std::string_view what);

}  // namespace toolhost::setup
