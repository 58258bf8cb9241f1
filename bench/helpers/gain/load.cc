// Sends UDP requests when they are due, whether or not the earlier ones have been answered.
// Usage: load PORT START_US, with a line "DUE_US KIND WORK FAN" for each request on standard input.
// It prints each request's latency in microseconds from when it was due, or -1 if it got no reply.
#include <arpa/inet.h>
#include <poll.h>

#include <array>
#include <chrono>
#include <iostream>
#include <vector>

namespace {

using Packet = std::array<uint32_t, 4>;  // Its number, and the rest of its line.
constexpr uint32_t kShed = UINT32_MAX;   // In place of the kind.
constexpr int64_t kDrainUs = 1'000'000;

struct Request {
  int64_t due = 0;
  Packet packet{};
  int64_t latency = -1;
};

int64_t NowUs() {
  const auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::microseconds>(now).count();
}

}  // namespace

int main(int argc, char** argv) {
  std::vector<Request> requests;
  for (Request next; std::cin >> next.due >> next.packet[1] >> next.packet[2] >> next.packet[3]; ++next.packet[0])
    requests.push_back(next);
  if (argc != 3 || requests.empty()) return 2;
  const int64_t start = std::strtoll(argv[2], nullptr, 10);
  const auto port = static_cast<uint16_t>(std::strtol(argv[1], nullptr, 10));
  const sockaddr_in service{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  pollfd socket{::socket(AF_INET, SOCK_DGRAM, 0), POLLIN, 0};
  // NOLINTNEXTLINE(*-reinterpret-cast): connect takes any kind of address so.
  if (socket.fd < 0 || ::connect(socket.fd, reinterpret_cast<const sockaddr*>(&service), sizeof service) != 0) return 1;

  const int64_t end = requests.back().due + kDrainUs;
  for (size_t sent = 0, answered = 0; answered < requests.size() && NowUs() - start < end;) {
    const int64_t wait = (sent < requests.size() ? requests[sent].due : end) - (NowUs() - start);
    if (wait <= 0 && sent < requests.size()) ::send(socket.fd, requests[sent++].packet.data(), sizeof(Packet), 0);
    const timespec timeout{wait / 1'000'000, wait % 1'000'000 * 1000};
    if (wait > 0) ::ppoll(&socket, 1, &timeout, nullptr);
    for (Packet reply{}; ::recv(socket.fd, reply.data(), sizeof reply, MSG_DONTWAIT) > 0; ++answered) {
      if (reply[0] < requests.size() && reply[1] != kShed)
        requests[reply[0]].latency = NowUs() - start - requests[reply[0]].due;
    }
  }
  for (const Request& request : requests) std::cout << request.latency << '\n';
}
