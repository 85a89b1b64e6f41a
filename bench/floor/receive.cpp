// The floor for UDP: receives a given number of datagrams on loopback, and does nothing with them.

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <iostream>
#include <string>
#include <system_error>
#include <vector>

namespace {

constexpr unsigned kBatch = 64;
constexpr std::size_t kDatagramBytes = 2048;

int checked(int result, const char* call) {
  if (result < 0) throw std::system_error(errno, std::generic_category(), call);
  return result;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::invalid_argument("usage: bench_receive PORT DATAGRAMS");
  const int descriptor = checked(socket(AF_INET, SOCK_DGRAM, 0), "socket");
  const sockaddr_in address{.sin_family = AF_INET,
                            .sin_port = htons(static_cast<std::uint16_t>(std::stoi(argv[1]))),
                            .sin_addr = {htonl(INADDR_LOOPBACK)}};
  checked(bind(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address), "bind");

  std::vector<char> bytes(kBatch * kDatagramBytes);
  std::array<iovec, kBatch> buffers{};
  std::array<mmsghdr, kBatch> messages{};
  for (unsigned i = 0; i < kBatch; ++i) {
    buffers[i] = {&bytes[i * kDatagramBytes], kDatagramBytes};
    messages[i].msg_hdr = {.msg_iov = &buffers[i], .msg_iovlen = 1};
  }
  for (long left = std::stol(argv[2]); left > 0;) {
    left -= checked(recvmmsg(descriptor, messages.data(), kBatch, MSG_WAITFORONE, nullptr), "recvmmsg");
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
