#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <toolhost/json.hpp>
#include <vector>

namespace toolhost::cli {

inline constexpr int kSuccess = 0;
inline constexpr int kFailure = 1;
inline constexpr int kMisuse = 2;  // Of the command line or the config file.

class Misuse : public Error {
 public:
  using Error::Error;
};

class App;
struct Options;
/// Returns the exit code.
using Command = int (*)(App& app, const Options& options);

inline constexpr std::array kPresets{"dev", "homelab", "commandeck"};

struct InitOptions {
  std::string preset, apps_dir, listen;
  std::vector<std::string> roots, hosts;
};

struct ConnectOptions {
  std::string url, ssh, program, file, token_name;
  bool token_from_stdin = false;
  bool prompt = false;
};

struct ServiceOptions {
  bool system = false;
  std::string account;
};

/// The command line. Each command reads the members that it has options for.
struct Options {
  Command command = nullptr;
  std::string config;
  std::string name;  // Of the tool, approval, token, secret, plugin, client or file that the command is about.
  bool json = false;
  bool http = false;
  bool follow = false;
  std::vector<std::string> assignments;
  std::string arguments;
  std::string revoke;
  bool always = false;
  std::string duration;
  std::string role;
  std::vector<std::string> tools;
  bool can_approve = false;
  int64_t limit = 50;
  std::string outcome;
  std::string language = "cpp";
  bool write = false;
  bool replace = false;
  InitOptions init;
  ConnectOptions connect;
  ServiceOptions service;
  std::vector<std::string> words;  // What follows a plugin's command, or is to be completed.
  std::string suggestion;          // In case no plugin has that command.
};

/// Exits by itself after --help, --version or a mistake.
Options parse_options(int argc, char** argv);

}  // namespace toolhost::cli
