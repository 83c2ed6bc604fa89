#include "connection.hpp"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace npuviz {
namespace {

struct Header {
  char name[24];
  uint64_t words, payload_bytes;
};

struct Connection {
  int socket = -1;
  pid_t process = 0;
  std::string path;
  uint64_t number = 0;
};

struct LastError {
  aclError status = ACL_SUCCESS;
  char text[512] = "";
};
thread_local LastError last_error;

// Programs call ACL from their own destructors, so nothing here is ever destroyed.
Connection& connection() {
  static auto* one = new Connection;
  return *one;
}

// A child of fork, and a notebook that hosts another device, each need a connection of their own.
bool connect_if_needed() {
  Connection& own = connection();
  const char* path = std::getenv("NPUVIZ_DEVICE");
  if (own.socket >= 0 && own.process == getpid() && path && own.path == path) return true;
  if (own.socket >= 0) close(own.socket);
  own = {-1, getpid(), path ? path : "", own.number + 1};
  sockaddr_un address{AF_UNIX, ""};
  if (own.path.empty() || own.path.size() >= sizeof address.sun_path) return false;
  own.path.copy(address.sun_path, own.path.size());
  own.socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (connect(own.socket, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0) return true;
  close(own.socket);
  own.socket = -1;
  return false;
}

// Gives 0, or why it failed: EFAULT for a bad pointer of the program's, else the device has gone.
template <typename Transfer>
int whole(Transfer transfer, char* bytes, size_t size_bytes) {
  while (size_bytes) {
    const ssize_t done = transfer(bytes, size_bytes);
    if (done < 0 && errno == EINTR) continue;
    if (done <= 0) return done ? errno : EPIPE;
    bytes += done;
    size_bytes -= done;
  }
  return 0;
}

struct Broken {
  int reason;
};

void put(const void* bytes, size_t size_bytes) {
  const auto some = [](char* from, size_t count) { return send(connection().socket, from, count, MSG_NOSIGNAL); };
  if (int reason = whole(some, static_cast<char*>(const_cast<void*>(bytes)), size_bytes)) throw Broken{reason};
}

void take(void* bytes, size_t size_bytes) {
  const auto some = [](char* to, size_t count) { return recv(connection().socket, to, count, 0); };
  if (int reason = whole(some, static_cast<char*>(bytes), size_bytes)) throw Broken{reason};
}

void put_message(const char* name, const Words& words, std::string_view payload) {
  Header header{"", words.size(), payload.size()};
  std::strncpy(header.name, name, sizeof header.name - 1);
  put(&header, sizeof header);
  put(words.data(), 8 * words.size());
  put(payload.data(), payload.size());
}

Reply await_reply() {
  while (true) {
    Header header;
    uint64_t words[2];
    take(&header, sizeof header);
    take(words, sizeof words);
    if (!std::strcmp(header.name, "read")) {
      put_message("bytes", {}, {reinterpret_cast<const char*>(words[0]), words[1]});
    } else if (!std::strcmp(header.name, "write")) {
      take(reinterpret_cast<void*>(words[0]), header.payload_bytes);
    } else {
      Reply reply{aclError(words[0]), words[1], std::string(header.payload_bytes, '\0')};
      take(reply.text.data(), reply.text.size());
      return reply;
    }
  }
}

}  // namespace

std::recursive_mutex& line() {
  static auto* mutex = new std::recursive_mutex;
  return *mutex;
}

uint64_t connection_number() {
  const std::lock_guard lock(line());
  connect_if_needed();
  return connection().number;
}

Reply ask(const char* name, const Words& words, std::string_view payload) {
  const std::lock_guard lock(line());
  const char* absent = std::getenv("NPUVIZ_DEVICE")
                           ? "the device has gone, because its `npuviz run` or `npuviz.hosting` has ended"
                           : "there is no device; start this program with `npuviz run`, or inside `npuviz.hosting`";
  try {
    if (connect_if_needed()) {
      put_message(name, words, payload);
      return await_reply();
    }
  } catch (Broken broken) {
    if (broken.reason == EFAULT) {
      std::fprintf(stderr, "npuviz: a copy to or from the device was given host memory that the program does not own\n");
      std::abort();
    }
    close(connection().socket);
    connection().socket = -1;
  }
  // Freeing is what an object that has outlived its device does, and no mistake.
  if (std::strcmp(name, "free")) std::fprintf(stderr, "npuviz: %s\n", absent);
  return {ACL_ERROR_INTERNAL_ERROR, 0, absent};
}

aclError status_of(const Reply& reply) { return reply.status ? failed(reply.status, reply.text) : ACL_SUCCESS; }

aclError failed(aclError status, std::string reason) {
  last_error.status = status;
  std::snprintf(last_error.text, sizeof last_error.text, "%s", reason.c_str());
  return status;
}

}  // namespace npuviz

const char* aclGetRecentErrMsg() {
  const bool has_failed = npuviz::last_error.status != ACL_SUCCESS;
  npuviz::last_error.status = ACL_SUCCESS;
  return has_failed ? npuviz::last_error.text : nullptr;
}

aclError aclrtGetLastError(aclrtLastErrLevel) {
  const aclError status = npuviz::last_error.status;
  npuviz::last_error.status = ACL_SUCCESS;
  return status;
}
