#include "files/sftp.hpp"

#include <unistd.h>

#include <algorithm>

#include "transport/wire.hpp"

namespace toolhost::ssh {
namespace {

// From draft-ietf-secsh-filexfer-02.
namespace packet {
constexpr uint8_t kInit = 1, kVersion = 2, kOpen = 3, kClose = 4, kRead = 5, kWrite = 6, kLstat = 7, kFstat = 8,
                  kFsetstat = 10, kOpenFolder = 11, kRemove = 13, kRealpath = 16, kRename = 18, kReadLink = 19,
                  kStatus = 101, kHandle = 102, kData = 103, kName = 104, kAttrs = 105, kExtended = 200;
}
constexpr uint32_t kOk = 0, kEndOfFile = 1, kNoSuchFile = 2;
constexpr uint32_t kHasSize = 1, kHasOwner = 2, kHasMode = 4, kHasTimes = 8;
constexpr uint32_t kForReading = 1, kForWriting = 2, kCreate = 8, kExclusive = 32;
constexpr std::string_view kPosixRename = "posix-rename@openssh.com";

/// What every server must take in one request.
constexpr uint32_t kPiece = 32768;
constexpr size_t kPiecesInFlight = 64;
constexpr size_t kMaxPacket = size_t{256} << 10U;
constexpr auto kPatience = 30s;

}  // namespace

/// A view of one packet, until the next is received.
class Sftp::Reply : public WireReader {
 public:
  using WireReader::WireReader;

  uint8_t type = 0;
  uint32_t id = 0;

  bool is_status(uint32_t code) const { return type == packet::kStatus && rest().starts_with(wire(code)); }
  Reply& expect(uint8_t wanted) {
    if (wanted == packet::kStatus ? is_status(kOk) : type == wanted) return *this;
    if (type != packet::kStatus) throw Error("The SFTP server sent a reply of the wrong kind.");
    number();
    const std::string reason = abridge(to_utf8(text()), 200);
    throw Error(reason == "Failure" ? "The server says only that it failed. Is its disk full?" : reason + '.');
  }
  Attributes read_attributes() {
    const uint32_t flags = expect(packet::kAttrs).number();
    Attributes attributes;
    if ((flags & kHasSize) != 0) attributes.size = number<uint64_t>();
    if ((flags & kHasOwner) != 0) attributes.owner = {number(), number()};
    if ((flags & kHasMode) != 0) attributes.mode = number();
    if ((flags & kHasTimes) != 0) {
      number();  // The access time.
      attributes.modification_time = number();
    }
    return attributes;
  }
};

Sftp::Sftp(Connection& connection, const Deadline& deadline)
    : connection_(connection), channel_(connection.open(Connection::Start::subsystem, "sftp", deadline)) {
  constexpr uint32_t kProtocol = 3;
  channel_->unsent = sized(cat(wire(packet::kInit), wire(kProtocol)));
  connection.wait_until(deadline, [&] { return !channel_->out.empty() || channel_->ending; });
  if (!channel_->out.starts_with('\0')) {
    throw Failure(Step::shell,
                  "SFTP does not start. Check the Subsystem line of its sshd_config, and that the "
                  "account's start-up files print nothing.");
  }
  for (Reply version = receive().expect(packet::kVersion); !version.rest().empty(); version.text()) {
    if (version.text() == kPosixRename) renames_over_ = true;
  }
}

uint32_t Sftp::send(uint8_t type, std::initializer_list<std::string_view> fields) {
  size_t size = sizeof type + sizeof last_id_;
  for (const std::string_view field : fields) size += field.size();
  channel_->unsent += cat(wire(static_cast<uint32_t>(size)), wire(type), wire(++last_id_));
  for (const std::string_view field : fields) channel_->unsent += field;
  return last_id_;
}

Sftp::Reply Sftp::receive() {
  std::string& received = channel_->out;
  size_t size = 0;
  const auto is_whole = [&] {
    if (received.size() < taken_ + sizeof(uint32_t)) return false;
    size = Reply(std::string_view(received).substr(taken_)).number();
    if (size > kMaxPacket) throw Error("The SFTP server sent a reply that is too long.");
    return received.size() >= taken_ + sizeof(uint32_t) + size;
  };
  if (!is_whole()) {
    received.erase(0, std::exchange(taken_, 0));
    connection_.wait_until(Deadline::in(kPatience), [&] { return is_whole() || channel_->ending; });
    if (!is_whole()) throw Lost("The SFTP server has ended.");
  }
  Reply reply(std::string_view(received).substr(taken_ + sizeof(uint32_t), size));
  taken_ += sizeof(uint32_t) + size;
  reply.type = reply.number<uint8_t>();
  reply.id = reply.number();
  return reply;
}

Sftp::Reply Sftp::ask(uint8_t type, std::initializer_list<std::string_view> fields) {
  // A copy that was given up leaves answers on their way.
  for (const uint32_t id = send(type, fields);;) {
    if (const Reply reply = receive(); reply.id == id) return reply;
  }
}

std::string Sftp::real_path(const std::string& path) {
  Reply reply = ask(packet::kRealpath, {sized(path)}).expect(packet::kName);
  reply.number();
  return std::string(reply.text());
}

std::optional<Attributes> Sftp::look_at(const std::string& path) {
  Reply reply = ask(packet::kLstat, {sized(path)});
  if (reply.is_status(kNoSuchFile)) return {};
  return reply.read_attributes();
}

Attributes Sftp::get_attributes(const std::string& handle) {
  return ask(packet::kFstat, {sized(handle)}).read_attributes();
}

std::string Sftp::open(const std::string& path) {
  return std::string(ask(packet::kOpen, {sized(path), wire(kForReading), wire(0U)}).expect(packet::kHandle).text());
}

void Sftp::open_folder(const std::string& path) { ask(packet::kOpenFolder, {sized(path)}).expect(packet::kHandle); }

std::string Sftp::pin(const std::string& path) {
  // A process gets its lowest free descriptor, so ours is among these unless all of them are in use.
  constexpr uint32_t kDescriptors = 32;
  const auto descriptor = [](uint32_t number) { return cat("/proc/self/fd/", number); };
  const uint32_t first_id = last_id_ + 1;
  for (uint32_t number = 0; number < kDescriptors; ++number) send(packet::kReadLink, {sized(descriptor(number))});
  std::string pinned;
  uint32_t in_use = 0;
  for (uint32_t answers = 0; answers < kDescriptors; ++answers) {
    Reply reply = receive();
    if (reply.type != packet::kName) continue;
    ++in_use;
    reply.number();
    // Some file systems ignore letter case.
    if (lower_case(reply.text()) == lower_case(path)) pinned = descriptor(reply.id - first_id);
  }
  if (!pinned.empty()) return pinned;
  if (in_use == 0 || in_use == kDescriptors) return path;
  throw Error(cat(path, " was moved or replaced while it was being opened. Try again."));
}

std::string Sftp::create(const std::string& path) {
  Reply reply =
      ask(packet::kOpen, {sized(path), wire(kForWriting | kCreate | kExclusive), wire(kHasMode), wire(0600U)});
  return std::string(reply.expect(packet::kHandle).text());
}

uint64_t Sftp::read(const std::string& handle, int into, const Progress& progress) {
  struct Range {
    uint64_t offset;
    size_t size;
  };
  std::map<uint32_t, Range> asked;
  const auto ask_for = [&](Range range) {
    asked[send(packet::kRead, {sized(handle), wire(range.offset), wire(static_cast<uint32_t>(range.size))})] = range;
  };
  uint64_t next = 0;
  uint64_t done = 0;
  std::optional<uint64_t> end;
  while (!end || !asked.empty()) {
    for (; !end && asked.size() < kPiecesInFlight; next += kPiece) ask_for({next, kPiece});
    Reply reply = receive();
    const auto answered = asked.extract(reply.id);
    if (!answered) throw Error("The SFTP server answered what was not asked.");
    const Range range = answered.mapped();
    const std::string_view data = reply.is_status(kEndOfFile) ? "" : reply.expect(packet::kData).text();
    if (data.empty()) end = std::min(end.value_or(range.offset), range.offset);
    if (lseek(into, static_cast<off_t>(range.offset), SEEK_SET) < 0 || !write_all(into, data)) {
      throw system_failure("Cannot write the file here");
    }
    if (!data.empty() && data.size() < range.size) ask_for({range.offset + data.size(), range.size - data.size()});
    progress(done += data.size());
  }
  // Of a file that grows, pieces may have come from beyond a gap.
  if (ftruncate(into, static_cast<off_t>(*end)) != 0) throw system_failure("Cannot write the file here");
  return *end;
}

uint64_t Sftp::write(const std::string& handle, int from, const Progress& progress) {
  std::array<char, kPiece> buffer;
  uint64_t offset = 0;
  size_t in_flight = 0;
  for (bool at_end = false; !at_end || in_flight > 0;) {
    if (at_end || in_flight == kPiecesInFlight) {
      receive().expect(packet::kStatus);
      --in_flight;
      continue;
    }
    const ssize_t got = ::read(from, buffer.data(), buffer.size());
    if (got < 0) throw system_failure("Cannot read the file here");
    at_end = got == 0;
    if (at_end) continue;
    const std::string_view data(buffer.data(), got);
    send(packet::kWrite, {sized(handle), wire(offset), length_of(data), data});
    ++in_flight;
    progress(offset += data.size());
  }
  return offset;
}

void Sftp::adopt(const std::string& handle, const Attributes& attributes) {
  if (const auto& owner = attributes.owner) {
    // Only root may give a file away, but others may still keep its group.
    for (const uint32_t user : {owner->first, ~0U}) {
      if (ask(packet::kFsetstat, {sized(handle), wire(kHasOwner), wire(user), wire(owner->second)}).is_status(kOk))
        break;
    }
  }
  ask(packet::kFsetstat, {sized(handle), wire(kHasMode), wire(attributes.mode & 0777U)}).expect(packet::kStatus);
}

void Sftp::close(const std::string& handle) { ask(packet::kClose, {sized(handle)}).expect(packet::kStatus); }

void Sftp::rename(const std::string& from, const std::string& to, bool replace) {
  if (replace && !renames_over_) throw Error("Its SFTP server cannot replace a file in one step. Use a new name.");
  (replace ? ask(packet::kExtended, {sized(kPosixRename), sized(from), sized(to)})
           : ask(packet::kRename, {sized(from), sized(to)}))
      .expect(packet::kStatus);
}

void Sftp::remove(const std::string& path) { ask(packet::kRemove, {sized(path)}); }

void Sftp::finish() {
  channel_->close_input = true;
  try {
    connection_.wait_until(Deadline::in(2s), [&] { return channel_->out.clear(), channel_->ending.has_value(); });
  } catch (const Lost&) {
    // The pool drops the connection.
  }
}

}  // namespace toolhost::ssh
