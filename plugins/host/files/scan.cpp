#include "files/scan.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <thread>

#include "files/disk.hpp"

namespace toolhost::host {
namespace {

constexpr size_t kFilesPerBatch = 4096;
constexpr size_t kReadBytes = size_t{96} << 10U;
constexpr size_t kNone = std::string_view::npos;

/// One thread's means of searching a file.
class Reader {
 public:
  explicit Reader(const Scan& asked) : asked_(asked), pattern_(asked.pattern, options()) {}

  /// False if it had to stop.
  bool search(int file, const std::string& path, std::vector<Match>& matches) {
    int64_t line = 1;
    size_t held = 0;
    for (size_t reads = 1; matches.size() < asked_.wanted; ++reads) {
      if (reads % 256 == 0 && asked_.should_stop()) return false;
      const size_t asked = std::min(kReadBytes, kMaxLineBytes - held);
      const size_t got = std::max<ssize_t>(0, read(file, &buffer_[held], asked));
      if (reads == 1 && std::memchr(buffer_.get(), '\0', got) != nullptr) break;
      const std::string_view text(buffer_.get(), held + got);
      const bool is_last = got < asked;  // A regular file gives less only at its end.
      size_t whole = is_last ? text.size() : text.rfind('\n') + 1;
      if (whole == 0 && text.size() == kMaxLineBytes) whole = kMaxLineBytes;
      const size_t counted = search_lines(text.substr(0, whole), path, line, matches);
      if (is_last) break;
      line += std::count(text.begin() + counted, text.begin() + whole, '\n');
      held = text.size() - whole;
      std::memmove(buffer_.get(), &buffer_[whole], held);
    }
    return true;
  }

 private:
  static RE2::Options options() {
    RE2::Options options(RE2::Quiet);
    options.set_never_nl(true);
    return options;
  }

  size_t find(std::string_view text, size_t from) const {
    if (const std::string& literal = asked_.literal; !literal.empty()) {
      const void* found = memmem(text.data() + from, text.size() - from, literal.data(), literal.size());
      return found != nullptr ? static_cast<const char*>(found) - text.data() : kNone;
    }
    re2::StringPiece found;
    const re2::StringPiece whole(text.data(), text.size());
    return pattern_.Match(whole, from, whole.size(), RE2::UNANCHORED, &found, 1) ? found.data() - text.data() : kNone;
  }

  /// Returns how far `line` has been counted.
  size_t search_lines(std::string_view text, const std::string& path, int64_t& line,
                      std::vector<Match>& matches) const {
    size_t counted = 0;
    for (size_t from = 0; from < text.size() && matches.size() < asked_.wanted;) {
      const size_t at = find(text, from);
      if (at == kNone || (at == text.size() && text.ends_with('\n'))) break;
      const size_t start = at == 0 ? 0 : text.rfind('\n', at - 1) + 1;
      const size_t end = std::min(text.find('\n', at), text.size());
      line += std::count(text.begin() + counted, text.begin() + start, '\n');
      matches.push_back({path, line, std::string(text.substr(start, std::min(end - start, kMatchBytes)))});
      counted = start;
      from = end + 1;
    }
    return counted;
  }

  const Scan& asked_;
  RE2 pattern_;
  std::unique_ptr<char[]> buffer_ = std::make_unique_for_overwrite<char[]>(kMaxLineBytes);
};

class Walk {
 public:
  Walk(int folder, const Scan& asked) : top_(folder), asked_(asked) {}

  Found run() {
    std::vector<std::string> folders{"."};
    while (!folders.empty() && !is_over()) {
      const std::string path = std::move(folders.back());
      folders.pop_back();
      visit(path, folders);
    }
    search_batch();
    found_.unreadable = unreadable_;
    found_.stopped = stopped_;
    return std::move(found_);
  }

 private:
  bool is_over() const { return stopped_ || found_.matches.size() >= asked_.wanted; }

  /// Each name with its type, in order.
  std::vector<std::pair<std::string, unsigned char>> entries_of(const std::string& path) {
    std::vector<std::pair<std::string, unsigned char>> entries;
    const std::unique_ptr<DIR, int (*)(DIR*)> folder(
        fdopendir(open_beneath(top_, path, O_RDONLY | O_DIRECTORY).release()), closedir);
    if (!folder) ++unreadable_;
    while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
      struct stat facts{};
      if (entry->d_type == DT_UNKNOWN) fstatat(dirfd(folder.get()), entry->d_name, &facts, AT_SYMLINK_NOFOLLOW);
      entries.emplace_back(entry->d_name, entry->d_type == DT_UNKNOWN ? IFTODT(facts.st_mode) : entry->d_type);
    }
    std::ranges::sort(entries);
    return entries;
  }

  void visit(const std::string& folder, std::vector<std::string>& folders) {
    if (asked_.should_stop()) stopped_ = true;
    const auto first_new = std::ssize(folders);
    for (const auto& [name, type] : entries_of(folder)) {
      std::string path = cat(folder, '/', name);
      if (name == "." || name == ".." || name == kTrash || has(asked_.hidden, path)) continue;
      if (type == DT_DIR) {
        folders.push_back(std::move(path));
      } else if (type == DT_REG && (asked_.name.empty() || fnmatch(asked_.name.c_str(), name.c_str(), 0) == 0)) {
        batch_.push_back(std::move(path));
      }
      if (batch_.size() == kFilesPerBatch) search_batch();
    }
    std::reverse(folders.begin() + first_new, folders.end());
  }

  /// Threads take files in order and finish each, so what they find is a whole start of the list.
  void search_batch() {
    std::vector<std::vector<Match>> matches(batch_.size());
    std::atomic<size_t> next = 0;
    std::atomic<size_t> count = found_.matches.size();
    const auto work = [&] {
      Reader reader(asked_);
      for (size_t i = 0; count < asked_.wanted && !stopped_ && (i = next++) < batch_.size();) {
        const Fd file = open_beneath(top_, batch_[i], O_RDONLY | O_NONBLOCK | O_NOCTTY);
        if (!file) ++unreadable_;
        if (!reader.search(file.get(), batch_[i], matches[i]) || (i % 64 == 0 && asked_.should_stop())) stopped_ = true;
        if (!matches[i].empty()) count += matches[i].size();
      }
    };
    std::vector<std::future<void>> helpers;
    const size_t threads = std::min<size_t>({std::thread::hardware_concurrency(), 8, batch_.size()});
    while (helpers.size() + 1 < threads && !is_over()) helpers.push_back(std::async(std::launch::async, work));
    work();
    for (auto& helper : helpers) helper.get();
    for (auto& of_file : matches) std::ranges::move(of_file, std::back_inserter(found_.matches));
    batch_.clear();
  }

  const int top_;
  const Scan& asked_;
  Words batch_;
  Found found_;
  std::atomic<size_t> unreadable_ = 0;
  std::atomic<bool> stopped_ = false;
};

}  // namespace

Found scan(int folder, const Scan& asked) { return Walk(folder, asked).run(); }

}  // namespace toolhost::host
