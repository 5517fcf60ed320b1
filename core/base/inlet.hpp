#pragma once

#include <string_view>
#include <vector>

namespace toolhost {

/// Bytes that have been received and not yet used.
class Inlet {
 public:
  explicit Inlet(size_t usual_size) : usual_size_(usual_size) {}

  std::string_view unread() const { return {bytes_.data() + start_, end_ - start_}; }
  void consume(size_t count) { start_ += count; }

  /// Offers free space to `receive(char*, size_t)`, and keeps and returns as many bytes as that reports.
  template <class Receive>
  auto fill(Receive receive) {
    make_room();
    const auto count = receive(bytes_.data() + end_, bytes_.size() - end_);
    if (count > 0) end_ += static_cast<size_t>(count);
    return count;
  }

  /// Waits for more from `fd`. False at the end of input.
  bool read_from(int fd);
  /// The same. While the sender comes straight back each time, this looks out for it before it sleeps, since
  /// being woken takes longer than a quick call does.
  bool read_eagerly_from(int fd);

 private:
  void make_room();

  size_t usual_size_;
  std::vector<char> bytes_;
  size_t start_ = 0;
  size_t end_ = 0;
  bool sender_is_quick_ = false;
};

}  // namespace toolhost
