// Load client for any MCP server. Prints one JSON line of figures; exits 1 on a wrong reply.
//   mcpload --tool echo --args '{"message":"hi"}' --expect hi [--depth 64] -- SERVER ARGS...
//   mcpload --tool echo ... --port 8765 [--path /mcp] [--token T] [--depth 16] -- SERVER ARGS...
// It starts SERVER itself. --depth is requests in flight on stdio, and connections on HTTP
// (127.0.0.1 only). --args @FILE reads the arguments from a file. --seconds defaults to 2; 0 measures
// the start alone. --era stateless speaks revision 2026-07-28 in place of 2025-11-25, and
// --era rest posts the arguments alone to /TOOL.
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <deque>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace {

constexpr auto kNowhere = std::string::npos;
constexpr int kReplyTimeoutMs = 20'000;
constexpr auto kInitialize =
    R"({"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25",)"
    R"("capabilities":{},"clientInfo":{"name":"mcpload","version":"1"}}})";
constexpr auto kInitialized = R"({"jsonrpc":"2.0","method":"notifications/initialized"})";
constexpr auto kStatelessMeta = R"("_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",)"
                                R"("io.modelcontextprotocol/clientCapabilities":{},)"
                                R"("io.modelcontextprotocol/clientInfo":{"name":"mcpload","version":"1"}})";

std::map<std::string, std::string> option{{"--tool", "echo"}, {"--args", "{}"},   {"--expect", ""},
                                          {"--depth", "1"},   {"--seconds", "2"}, {"--port", ""},
                                          {"--path", "/mcp"}, {"--token", ""},    {"--era", "handshake"}};
pid_t server = 0;

bool rest() {
  static const bool chosen = option["--era"] == "rest";
  return chosen;
}

bool stateless() { return option["--era"] == "stateless"; }

double now() { return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count(); }

void stop_server() {
  if (server <= 0) return;
  kill(-server, SIGTERM);
  for (int i = 0; i < 100 && waitpid(server, nullptr, WNOHANG) == 0; ++i) usleep(10'000);
  kill(-server, SIGKILL);
}

[[noreturn]] void fail(std::string_view why) {
  fprintf(stderr, "mcpload: %s\n", std::string(why.substr(0, 400)).c_str());
  stop_server();
  exit(1);
}

// CPU seconds of the server process, all threads, children excluded.
double server_cpu() {
  clockid_t clock;
  timespec t{};
  if (clock_getcpuclockid(server, &clock) == 0) clock_gettime(clock, &t);
  return static_cast<double>(t.tv_sec) + static_cast<double>(t.tv_nsec) / 1e9;
}

double server_peak_mb() {
  std::ifstream status("/proc/" + std::to_string(server) + "/status");
  for (std::string line; getline(status, line);)
    if (line.starts_with("VmHWM:")) return stod(line.substr(6)) / 1024;
  return 0;
}

// Keys come in the order that the official TypeScript client sends.
std::string next_call() {
  if (rest()) return option["--args"];
  static long id = 0;
  static const auto head = R"({"method":"tools/call","params":{"name":")" + option["--tool"] + R"(","arguments":)" +
                           option["--args"] + (stateless() ? std::string(",") + kStatelessMeta : "") +
                           R"(},"jsonrpc":"2.0","id":)";
  return head + std::to_string(++id) + "}";
}

bool has(std::string_view text, std::string_view part) {
  return memmem(text.data(), text.size(), part.data(), part.size()) != nullptr;
}

void check(std::string_view reply) {
  static const auto expect = option["--expect"];
  const bool worked =
      rest() ? reply.starts_with("HTTP/1.1 200") : has(reply, "\"result\"") && !has(reply, "\"isError\":true");
  if (!worked || !has(reply, expect)) fail(reply);
}

void receive(int fd, std::string& into) {
  static char chunk[1 << 18];
  const auto n = read(fd, chunk, sizeof chunk);
  if (n <= 0) fail("the server closed the connection");
  into.append(chunk, n);
}

void await(pollfd* fds, size_t count) {
  if (poll(fds, count, kReplyTimeoutMs) <= 0) fail("no reply in time");
}

class Stdio {
 public:
  Stdio(int to, int from) : to_(to), from_(from) { fcntl(to, F_SETFL, O_NONBLOCK); }

  void handshake() {
    out_ = (stateless() ? next_call() : kInitialize) + "\n";
    while (pump([](auto) {}) == 0) {
    }
    if (!stateless()) out_ = std::string(kInitialized) + "\n";
  }

  std::vector<double> run(size_t depth, double until) {
    std::vector<double> waits;
    std::deque<double> sent;
    do {
      const double send_time = now();
      while (sent.size() < depth && send_time < until) {
        out_ += next_call() + "\n";
        sent.push_back(send_time);
      }
      if (sent.empty()) break;
      for (int n = pump(check); n > 0; --n, sent.pop_front()) waits.push_back(now() - sent.front());
    } while (true);
    return waits;
  }

 private:
  // Writes what it can, reads what has come, and returns the number of replies.
  int pump(auto on_reply) {
    if (!out_.empty()) out_.erase(0, std::max<ssize_t>(0, write(to_, out_.data(), out_.size())));
    pollfd fds[] = {{from_, POLLIN, 0}, {to_, POLLOUT, 0}};
    await(fds, out_.empty() ? 1 : 2);
    if (!fds[0].revents) return 0;
    size_t from = in_.size(), start = 0;
    receive(from_, in_);
    int replies = 0;
    for (size_t end; (end = in_.find('\n', from)) != kNowhere; from = start = end + 1) {
      const std::string_view line(in_.data() + start, end - start);
      if (!has(line, "\"id\":")) continue;
      on_reply(line);
      ++replies;
    }
    in_.erase(0, start);
    return replies;
  }

  int to_, from_;
  std::string in_, out_;
};

class Http {
 public:
  void handshake() {
    if (stateless() || rest()) return;
    Link link{dial()};
    const auto reply = exchange(link, kInitialize);
    if (const auto id = header(reply, "mcp-session-id")) session_ = "Mcp-Session-Id: " + *id + "\r\n";
    exchange(link, kInitialized);
    close(link.fd);
  }

  std::vector<double> run(size_t depth, double until) {
    std::vector<double> waits;
    std::vector<Link> links(depth);
    std::vector<pollfd> fds(depth);
    for (auto& link : links) link.fd = dial();
    for (auto& link : links) send(link, next_call());
    for (size_t open = depth; open > 0;) {
      for (size_t i = 0; i < depth; ++i) fds[i] = {links[i].fd, POLLIN, 0};
      await(fds.data(), depth);
      for (size_t i = 0; i < depth; ++i) {
        auto& link = links[i];
        if (!fds[i].revents) continue;
        receive(link.fd, link.in);
        if (!complete(link.in)) continue;
        check(link.in);
        const double t = now();
        waits.push_back(t - link.sent);
        const bool closing = header(link.in, "connection") == "close";
        if (closing || t >= until) close(link.fd), link.fd = t < until ? dial() : -1;
        if (t < until)
          send(link, next_call());
        else
          --open;
      }
    }
    return waits;
  }

 private:
  struct Link {
    int fd;
    std::string in{};
    double sent = 0;
  };

  static int dial() {
    const sockaddr_in address{
        AF_INET, htons(static_cast<uint16_t>(stoi(option["--port"]))), {htonl(INADDR_LOOPBACK)}, {}};
    for (const double until = now() + 20; now() < until; usleep(500)) {
      const int fd = socket(AF_INET, SOCK_STREAM, 0), on = 1;
      setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
      if (connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0) return fd;
      close(fd);
    }
    fail("cannot connect");
  }

  static std::optional<std::string> header(const std::string& reply, const std::string& name) {
    for (size_t at = reply.find("\r\n") + 2; reply[at] != '\r'; at = reply.find("\r\n", at) + 2) {
      if (strncasecmp(&reply[at], name.c_str(), name.size()) != 0 || reply[at + name.size()] != ':') continue;
      const auto value = reply.find_first_not_of(' ', at + name.size() + 1);
      return reply.substr(value, reply.find('\r', value) - value);
    }
    return {};
  }

  static bool complete(const std::string& reply) {
    const auto end = reply.find("\r\n\r\n");
    if (end == kNowhere) return false;
    if (const auto size = header(reply, "content-length")) return reply.size() >= end + 4 + stoul(*size);
    return !header(reply, "transfer-encoding") || reply.ends_with("\r\n0\r\n\r\n");
  }

  void send(Link& link, const std::string& body) {
    static const auto head =
        "POST " + (rest() ? "/" + option["--tool"] : option["--path"]) +
        " HTTP/1.1\r\nHost: 127.0.0.1:" + option["--port"] +
        "\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n" +
        (stateless()
             ? "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: " + option["--tool"] + "\r\n"
             : "MCP-Protocol-Version: 2025-11-25\r\n") +
        (option["--token"].empty() ? "" : "Authorization: Bearer " + option["--token"] + "\r\n");
    const auto request = head + session_ + "Content-Length: " + std::to_string(body.size()) + "\r\n\r\n" + body;
    link.in.clear();
    link.sent = now();
    if (write(link.fd, request.data(), request.size()) != ssize_t(request.size())) fail("write failed");
  }

  std::string exchange(Link& link, const std::string& body) {
    send(link, body);
    do {
      pollfd fd{link.fd, POLLIN, 0};
      await(&fd, 1);
      receive(link.fd, link.in);
    } while (!complete(link.in));
    if (header(link.in, "connection") == "close") close(link.fd), link.fd = dial();
    return link.in;
  }

  std::string session_;
};

void measure(auto client, double spawned) {
  client.handshake();
  const double start_ms = (now() - spawned) * 1e3, seconds = stod(option["--seconds"]);
  if (seconds == 0) {
    printf("{\"start_ms\":%.2f,\"peak_mb\":%.1f}\n", start_ms, server_peak_mb());
    return;
  }
  const size_t depth = stoul(option["--depth"]);
  client.run(depth, now() + seconds / 4);  // Warm-up.
  const double t0 = now(), cpu0 = server_cpu();
  auto waits = client.run(depth, t0 + seconds);
  const double wall = now() - t0, cpu = server_cpu() - cpu0;
  std::ranges::sort(waits);
  const auto n = waits.size();
  const auto calls = static_cast<double>(n);
  printf(R"({"calls":%zu,"calls_per_s":%.1f,"p50_us":%.1f,"p99_us":%.1f,"cpu_us_per_call":%.2f,)"
         R"("start_ms":%.1f,"peak_mb":%.1f})"
         "\n",
         n, calls / wall, waits[n / 2] * 1e6, waits[n * 99 / 100] * 1e6, cpu / calls * 1e6, start_ms, server_peak_mb());
}

}  // namespace

int main(int argc, char** argv) {
  int at = 1;
  for (; at + 1 < argc && option.contains(argv[at]); at += 2) option[argv[at]] = argv[at + 1];
  if (at + 1 >= argc || strcmp(argv[at], "--") != 0) fail("usage: see the top of mcpload.cpp");
  if (auto& args = option["--args"]; args.starts_with('@')) getline(std::ifstream(args.substr(1)), args);

  const bool http = !option["--port"].empty();
  int to[2], from[2];
  if (pipe2(to, O_CLOEXEC) || pipe2(from, O_CLOEXEC)) fail("no pipes");
  const double spawned = now();
  server = fork();
  if (server == 0) {
    setsid();
    dup2(to[0], 0);
    dup2(http ? 2 : from[1], 1);
    execvp(argv[at + 1], argv + at + 1);
    _exit(127);
  }
  signal(SIGPIPE, SIG_IGN);
  close(to[0]), close(from[1]);
  if (http)
    measure(Http{}, spawned);
  else
    measure(Stdio{to[1], from[0]}, spawned);
  stop_server();
}
