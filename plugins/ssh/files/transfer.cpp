#include "files/transfer.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>

#include "transport/system.hpp"

namespace toolhost::ssh {
namespace {

namespace fs = std::filesystem;

Attributes to_attributes(const struct stat& status) {
  return {.size = static_cast<uint64_t>(status.st_size),
          .mode = status.st_mode,
          .modification_time = (status.st_mtim.tv_sec * 1'000'000'000) + status.st_mtim.tv_nsec};
}

std::optional<Attributes> look_at(const Place& place) { return place.look().transform(to_attributes); }

Attributes get_local_attributes(const Fd& file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0) throw system_failure("Cannot stat the local file");
  return to_attributes(status);
}

bool is_modified(const Attributes& before, const Attributes& after) {
  return before.size != after.size || before.modification_time != after.modification_time;
}

/// The copy of a file that has grown, such as a log, is a prefix of it. After any other write, it may mix two versions.
void reject_rewritten_source(const Attributes& before, const Attributes& after, const std::string& path) {
  if (is_modified(before, after) && after.size <= before.size)
    throw Error(cat("Another process rewrote ", path, " during the transfer. Try again."));
}

/// SFTP knows no ~, and starts in the home folder.
std::string sftp_path(const std::string& path) {
  return path == "~" || path.starts_with("~/") ? '.' + path.substr(1) : path;
}

/// The server's own reason names no file, and no next step.
template <class Function>
auto explained(const std::string& failure, std::string_view advice, Function function) {
  try {
    return function();
  } catch (const Lost&) {
    throw;
  } catch (const Error& error) {
    throw Error(cat(failure, ": ", error.what(), ' ', advice));
  }
}

}  // namespace

Transfer::Transfer(Pool& pool, const Endpoint& endpoint, const Record& record, Place local, Order order, int cancel_fd)
    : local_(std::move(local)), order_(std::move(order)) {
  connection_ = pool.lease(endpoint, cancel_fd, [&](Connection& connection, const Deadline& deadline) {
    sftp_.emplace(connection, deadline);
  });
  try {
    check_ends(record);
  } catch (const Error&) {
    sftp_->finish();
    throw;
  }
}

Transfer::~Transfer() { sftp_->finish(); }

std::string Transfer::find_remote(const Record& record) {
  const fs::path given = sftp_path(order_.remote_path);
  if (order_.remote_path.contains('\0')) throw Error("It holds a NUL character. Remove it.");
  if (!given.has_filename() || given.filename() == "." || given.filename() == "..") {
    throw Error("It is a folder. Name the file itself.");
  }
  const std::string folder = sftp_->real_path(given.has_parent_path() ? given.parent_path().string() : ".");
  std::string found = fs::path(folder) / given.filename();
  if (const auto there = sftp_->look_at(found); there && S_ISLNK(there->mode)) found = sftp_->real_path(found);
  const auto holds = [&](const std::string& root) {
    try {
      return is_within(found, sftp_->real_path(sftp_path(root)));
    } catch (const Lost&) {
      throw;
    } catch (const Error&) {
      return false;  // A root that does not exist holds nothing.
    }
  };
  // On Windows, a backslash in the name would be one more step.
  if (!order_.confined || (!contains(order_.remote_path, "\\") && std::ranges::any_of(record.roots, holds)))
    return found;
  throw Error(cat("It is outside the machine's roots (", join(record.roots, ", "),
                  "), or holds a backslash. Set `roots` with update_machine."));
}

void Transfer::check_ends(const Record& record) {
  std::optional<Attributes> there;
  try {
    remote_ = find_remote(record);
    there = sftp_->look_at(remote_);
  } catch (const Error& error) {
    throw Error(cat("Cannot use ", abridge(order_.remote_path, 400), " on ", record.name, ". ", error.what()));
  }
  const std::optional<Attributes> here = look_at(local_);
  const std::string far = cat(remote_, " on ", record.name);
  const std::string& from = order_.upload ? local_.path : far;
  const std::string& to = order_.upload ? far : local_.path;
  const std::optional<Attributes>& source = order_.upload ? here : there;
  replaced_ = order_.upload ? there : here;
  if (!source) throw Error(cat("There is no file ", from, ". Check the path."));
  if (!S_ISREG(source->mode)) throw Error(cat(from, " is not a plain file. Pack a folder into an archive first."));
  if (replaced_ && !S_ISREG(replaced_->mode)) throw Error(cat(to, " is not a plain file. Name the file itself."));
  if (replaced_ && !order_.overwrite) throw Error(cat(to, " exists. To replace it, set overwrite to true."));
  // A new file belongs to whoever receives it, and nobody else may write to it.
  source_ = {.size = source->size, .mode = source->mode & 0755U, .modification_time = source->modification_time};
}

uint64_t Transfer::run(const Sftp::Progress& progress) { return order_.upload ? upload(progress) : download(progress); }

uint64_t Transfer::upload(const Sftp::Progress& progress) {
  const Fd file = local_.open(O_RDONLY);
  const fs::path destination = remote_;
  fs::path folder = destination.parent_path();
  const auto in_folder = [&](auto function) {
    return explained(cat("Cannot write in ", destination.parent_path().string(), " there"),
                     "Check that the folder exists, and that the account may read and write it.", function);
  };
  if (order_.confined) {
    in_folder([&] { sftp_->open_folder(folder); });
    folder = sftp_->pin(folder);
  }
  const std::string temporary_name = cat(".toolhost-", random_hex(6), ".part");
  const std::string temporary = folder / temporary_name;
  const std::string handle = in_folder([&] { return sftp_->create(temporary); });
  try {
    const uint64_t size = sftp_->write(handle, file.get(), progress);
    sftp_->adopt(handle, replaced_.value_or(source_));
    sftp_->close(handle);
    reject_rewritten_source(source_, get_local_attributes(file), local_.path);
    if (replaced_ && is_modified(*replaced_, sftp_->look_at(folder / destination.filename()).value_or(Attributes())))
      throw WriteConflict(WriteConflict::Cause::modified, remote_);
    sftp_->rename(temporary, folder / destination.filename(), replaced_.has_value());
    return size;
  } catch (const Lost& lost) {
    throw Error(cat(lost.what(), " The destination is either as it was or complete; ", temporary_name,
                    " may be left beside it."));
  } catch (const Error&) {
    sftp_->remove(temporary);
    throw;
  }
}

uint64_t Transfer::download(const Sftp::Progress& progress) {
  const std::string handle = explained(cat("Cannot open ", remote_, " there"), "Check that the account may read it.",
                                       [&] { return sftp_->open(remote_); });
  if (order_.confined) sftp_->pin(remote_);
  AtomicFile file(local_, order_.overwrite, source_.mode);
  const uint64_t size = sftp_->read(handle, file.fd(), progress);
  reject_rewritten_source(source_, sftp_->get_attributes(handle), remote_);
  file.commit_if_unchanged();
  return size;
}

}  // namespace toolhost::ssh
