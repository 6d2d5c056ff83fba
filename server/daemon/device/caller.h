#pragma once

#include <functional>
#include <string>

namespace gpucmp {

// Whom the daemon takes a caller for.
struct User {
  std::string name;  // "alice", or "cert:alice" for a certificate.
  std::string key;   // Unique, and fit for a folder's name.
  bool owner = false;
  bool admin = false;  // The owner is one too.
};

// Whoever waits for a job. The functions do not block, and may be called from any thread.
struct Caller {
  User user;
  std::function<bool()> gone = [] { return false; };
  std::function<void(const std::string& text)> progress = [](const std::string&) {};
  // Progress of a job that others are keeping from its device.
  std::function<void(const std::string& text)> waiting = [](const std::string&) {};
};

}  // namespace gpucmp
