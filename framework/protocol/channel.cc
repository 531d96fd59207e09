#include "protocol/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>
#include "base/error.h"

namespace peakgate {
namespace {

using TwoDescriptors = std::array<int, 2>;

// Descriptors cannot travel without a byte.
class DescriptorMessage {
 public:
  DescriptorMessage() {
    header_.msg_iov = &part_;
    header_.msg_iovlen = 1;
    header_.msg_control = control_.data();
    header_.msg_controllen = control_.size();
  }
  DescriptorMessage(const DescriptorMessage&) = delete;
  DescriptorMessage& operator=(const DescriptorMessage&) = delete;

  msghdr* header() { return &header_; }

 private:
  char byte_ = 0;
  iovec part_{&byte_, 1};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(TwoDescriptors))> control_{};
  msghdr header_{};
};

}  // namespace

void Channel::Send(const std::string& line) const {
  const std::string message = line + "\n";
  for (std::string_view rest = message; !rest.empty();) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL));
    if (count < 0) return;  // the next Receive sees that the peer is gone
    rest.remove_prefix(static_cast<std::size_t>(count));
  }
}

std::optional<std::string> Channel::Receive(Seconds patience) {
  std::size_t end = pending_.find('\n');
  while (end == std::string::npos) {
    pollfd request{socket_.get(), POLLIN, 0};
    const auto milliseconds =
        static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(patience).count());
    if (TEMP_FAILURE_RETRY(::poll(&request, 1, milliseconds)) == 0) return std::nullopt;
    std::array<char, 4096> block;
    const ssize_t count = TEMP_FAILURE_RETRY(::recv(socket_.get(), block.data(), block.size(), 0));
    if (count <= 0) {
      closed_ = true;
      return std::nullopt;
    }
    pending_.append(block.data(), static_cast<std::size_t>(count));
    end = pending_.find('\n');
  }
  std::string line = pending_.substr(0, end);
  pending_.erase(0, end + 1);
  return line;
}

std::optional<std::string> Channel::Await() {
  std::optional<std::string> line;
  while (!line && !closed_) line = Receive(std::chrono::hours(1));
  return line;
}

void Channel::SendDescriptors(int first, int second) const {
  const TwoDescriptors files = {first, second};
  DescriptorMessage message;
  auto* control = static_cast<cmsghdr*>(message.header()->msg_control);
  control->cmsg_level = SOL_SOCKET;
  control->cmsg_type = SCM_RIGHTS;
  control->cmsg_len = CMSG_LEN(sizeof files);
  std::memcpy(CMSG_DATA(control), files.data(), sizeof files);
  TEMP_FAILURE_RETRY(::sendmsg(socket_.get(), message.header(), MSG_NOSIGNAL));
}

std::optional<std::pair<Descriptor, Descriptor>> Channel::AwaitDescriptors() const {
  TwoDescriptors files{};
  DescriptorMessage message;
  if (TEMP_FAILURE_RETRY(::recvmsg(socket_.get(), message.header(), MSG_CMSG_CLOEXEC)) <= 0) {
    return std::nullopt;
  }
  const cmsghdr* control = CMSG_FIRSTHDR(message.header());
  if (control == nullptr || control->cmsg_len != CMSG_LEN(sizeof files)) return std::nullopt;
  std::memcpy(files.data(), CMSG_DATA(control), sizeof files);
  return std::pair(Descriptor(files[0]), Descriptor(files[1]));
}

std::pair<Descriptor, Descriptor> MakeSocketPair() {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw BasicError(std::string("cannot make a socket pair: ") + std::strerror(errno));
  }
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

}  // namespace peakgate
