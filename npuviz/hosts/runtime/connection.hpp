// A host process's line to the device. ../messages.py has the format, and ../requests.py the requests.
#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "acl/acl.h"
#include "npuviz/host_api.h"

namespace npuviz {

using Words = std::vector<uint64_t>;

struct Reply {
  aclError status;
  uint64_t value;
  std::string text;  // for an error, the reason
};

// Sends a request, and serves the device's reads and writes of host memory until the reply comes.
Reply ask(const char* name, const Words& words = {}, std::string_view payload = {});

// Gives the reply's status, and keeps an error's text for aclGetRecentErrMsg.
aclError status_of(const Reply& reply);
aclError failed(aclError status, std::string reason);

// Held during each request. It may be held across several.
std::recursive_mutex& line();

// Changes whenever the process has had to connect again, and the device has forgotten what it was told.
uint64_t connection_number();

inline uint64_t word(const void* pointer) { return reinterpret_cast<uint64_t>(pointer); }

}  // namespace npuviz
