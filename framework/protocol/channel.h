#pragma once

#include <optional>
#include <string>
#include <utility>

#include "base/clock.h"
#include "base/descriptor.h"

namespace peakgate {

// Lines over a socket. A closed peer never raises SIGPIPE.
class Channel {
 public:
  explicit Channel(Descriptor socket) : socket_(std::move(socket)) {}

  void Send(const std::string& line) const;
  // Nothing when the peer has closed, or `patience` has passed.
  std::optional<std::string> Receive(Seconds patience);
  // Nothing when the peer has closed.
  std::optional<std::string> Await();
  // Only while no line is on its way.
  void SendDescriptors(int first, int second) const;
  // Nothing when the peer has closed.
  std::optional<std::pair<Descriptor, Descriptor>> AwaitDescriptors() const;
  bool closed() const { return closed_; }
  int socket() const { return socket_.get(); }

 private:
  Descriptor socket_;
  std::string pending_;
  bool closed_ = false;
};

std::pair<Descriptor, Descriptor> MakeSocketPair();

}  // namespace peakgate
