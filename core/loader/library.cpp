#include "core/loader/library.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>

#include <boost/dll/shared_library.hpp>
#include <map>
#include <mutex>
#include <thread>
#include <toolhost/scratch.hpp>
#include <toolhost/text.hpp>

#include "core/base/build_info.hpp"
#include "core/base/files.hpp"
#include "core/loader/elf.hpp"
#include "hosting/instance.hpp"

namespace toolhost {
namespace {

/// The dynamic loader has such a lock too, but holds it for one call only, and ThreadSanitizer cannot see it.
std::mutex& loading() {
  static std::mutex& mutex = *new std::mutex;
  return mutex;
}

/// A memory file with a library, and the name by which the dynamic loader knows it.
class LibraryCopy {
 public:
  explicit LibraryCopy(Fd file) : file_(std::move(file)), name_(cat("/proc/self/fd/", file_.get())) {}
  LibraryCopy(const LibraryCopy&) = delete;
  LibraryCopy& operator=(const LibraryCopy&) = delete;

  ~LibraryCopy() {
    const std::lock_guard lock(loading());
    // Some libraries never unload. Their name then stays taken, so the descriptor must not be used again.
    if (dlopen(name_.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) (void)file_.release();
  }

  const std::string& get_name() const { return name_; }

 private:
  Fd file_;
  std::string name_;
};

std::shared_ptr<const LibraryCopy> get_shipped_copy(const std::string& path) {
  struct CacheEntry {
    std::mutex mutex;
    std::string stamp;
    std::shared_ptr<const LibraryCopy> copy;
  };
  static auto& cache_mutex = *new std::mutex;
  static auto& cache = *new std::map<std::string, CacheEntry>;
  std::unique_lock cache_lock(cache_mutex);
  CacheEntry& entry = cache[path];
  cache_lock.unlock();

  const std::lock_guard lock(entry.mutex);
  if (std::string stamp = file_stamp(path); !entry.copy || stamp != entry.stamp) {
    entry.copy = std::make_shared<const LibraryCopy>(copy_library(path));
    entry.stamp = std::move(stamp);
  }
  return entry.copy;
}

class Library {
 public:
  explicit Library(std::shared_ptr<const LibraryCopy> copy) : copy_(std::move(copy)), name_(copy_->get_name()) {
    const std::lock_guard lock(loading());
    try {
      library_.load(name_, boost::dll::load_mode::rtld_now);
    } catch (const std::exception& error) {
      throw Error(cat("It does not load: ", loader_message(error.what()), ". Check it with ldd."));
    }
    if (!library_.has("th_entry")) {
      library_.unload();
      throw Error(
          "It does not export th_entry, so it is no toolhost plugin. Define it with TOOLHOST_PLUGIN, or see plugin.h.");
    }
  }
  Library(const Library&) = delete;
  Library& operator=(const Library&) = delete;

  ~Library() {
    const std::lock_guard lock(loading());
    library_.unload();
  }

  const th_plugin& entry() const { return library_.get<const th_plugin>("th_entry"); }

 private:
  /// Boost wraps dlerror() in words of its own, and that starts with a name that means nothing to the user.
  std::string_view loader_message(std::string_view wrapped) const {
    constexpr std::string_view kStart = "(dlerror: ";
    const size_t start = wrapped.find(kStart);
    if (start == std::string_view::npos) return wrapped;
    std::string_view message = wrapped.substr(start + kStart.size(), wrapped.rfind(')') - start - kStart.size());
    if (message.starts_with(name_ + ": ")) message.remove_prefix(name_.size() + 2);
    return message;
  }

  std::shared_ptr<const LibraryCopy> copy_;
  const std::string& name_;
  boost::dll::shared_library library_;
};

class InProcess : public Runtime {
 public:
  InProcess(std::shared_ptr<const LibraryCopy> copy, hosting::Backend& backend)
      : library_(std::move(copy)), instance_(library_.entry(), backend) {}

  Identity start() override {
    instance_.start();
    return {library_.entry().name, library_.entry().version};
  }

 private:
  Library library_;
  hosting::Instance instance_;
};

}  // namespace

Fd copy_library(const std::string& path) {
  const Fd source(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!source) throw system_failure(cat("Cannot read ", path));
  Fd copy = memory_file({}, std::string(utf8_suffix(path, 200)));
  size_t size = 0;
  while (const ssize_t count = sendfile(copy.get(), source.get(), nullptr, kMaxLibraryBytes + 1 - size)) {
    if (count < 0 && errno != EINTR) throw system_failure(cat("Cannot read ", path));
    if (count > 0) size += static_cast<size_t>(count);
  }
  if (size > kMaxLibraryBytes)
    throw Error(cat("Cannot read ", path, ": it is larger than ", kMaxLibraryBytes, " bytes."));

  // Mapped, so that only the header is read. A mapping cannot be empty.
  const auto unmap = [size](void* address) { munmap(address, size + 1); };
  void* address = mmap(nullptr, size + 1, PROT_READ, MAP_PRIVATE, copy.get(), 0);
  if (address == MAP_FAILED) throw system_failure(cat("Cannot map a copy of ", path));
  const std::unique_ptr<void, decltype(unmap)> mapping(address, unmap);
  check_library({static_cast<const char*>(address), size});
  return copy;
}

std::unique_ptr<Runtime> load_library(Fd copy, hosting::Backend& backend) {
  return std::make_unique<InProcess>(std::make_shared<const LibraryCopy>(std::move(copy)), backend);
}

std::unique_ptr<Runtime> load_shipped_library(const std::string& path, hosting::Backend& backend) {
  return std::make_unique<InProcess>(get_shipped_copy(path), backend);
}

void prefetch_shipped_libraries(std::vector<std::string> paths) {
  std::thread([paths = std::move(paths)] {
    for (const std::string& path : paths) {
      try {
        get_shipped_copy(path);
      } catch (const Error&) {  // NOLINT(bugprone-empty-catch): load_shipped_library() tries again and reports it.
      }
    }
  }).detach();
}

std::string shipped_plugins_folder() {
  const std::string beside = parent_folder(program_path()) + "/plugins";
  return path_exists(beside) ? beside : resolve_path(kInstalledPlugins, parent_folder(program_path()));
}

}  // namespace toolhost
