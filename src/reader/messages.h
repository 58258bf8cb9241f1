// The messages between the agent and its reader processes.
#pragma once

#include <absl/status/statusor.h>
#include <sys/socket.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <string>

#include "model/process_facts.h"

namespace cpulens {

inline constexpr size_t kMaxMessageBytes = 96 << 10;

// A message's first byte. The rest is in the model's encoding.
enum class Message : char {
  kRead = 'P',    // To a reader: a list of requests.
  kFork = 'F',    // To a reader: start another, on the socket that comes with this message.
  kHello = 'H',   // From a new reader: its pid.
  kResult = 'R',  // From a reader: the facts of one container's processes.
  kDone = 'D',    // From a reader: every request without a result is unchanged.
};

inline std::string Compose(Message type, const std::string& body = "") { return static_cast<char>(type) + body; }

std::string EncodeRequest(const ReadRequest& request);
std::string EncodeResult(const ReadResult& result);
absl::StatusOr<std::vector<ReadRequest>> DecodeRequests(string_view list);

// A reader handles hostile input, so what it sends is checked like any other input: text must be clean, and numbers
// must be safe to compute with.
absl::StatusOr<ReadResult> DecodeResult(string_view text);

// In memory that the agent shares with its readers. It tells which container a silent reader is stuck on, and spares
// a message for each of the many that are unchanged. Times are of the steady clock, in nanoseconds.
struct ReaderProgress {
  std::atomic<uint64_t> key;
  std::atomic<int64_t> began;
  std::atomic<int64_t> heartbeat;
};

// The header for sendmsg or recvmsg of a message that can carry one descriptor. It points into itself.
struct Envelope {
  Envelope(char* bytes, size_t size) : data{bytes, size} {
    header.msg_iov = &data;
    header.msg_iovlen = 1;
    header.msg_control = control.data();
    header.msg_controllen = control.size();
  }
  Envelope(const Envelope&) = delete;
  Envelope& operator=(const Envelope&) = delete;

  iovec data;
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> control{};
  msghdr header{};
};

}  // namespace cpulens
