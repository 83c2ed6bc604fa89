// The kernels that the program's files have registered, and launching them.
#include <cxxabi.h>

#include <cstdio>
#include <cstdlib>
#include <map>

#include "connection.hpp"

namespace npuviz {
namespace {

struct Module {
  const char* description;
  uint64_t sent_on = 0, number = 0;  // the connection that knows it, and by which number
};

struct Registered {
  Module* module;
  std::string signature;
};

std::map<const void*, Registered>& kernels() {
  static auto* by_stub = new std::map<const void*, Registered>;
  return *by_stub;
}

struct Pending {
  uint64_t block_dim, stream;
  Words arguments;  // the sort and the size of each
  std::string bytes;
};

// A launch's arguments may be worked out by code that launches kernels itself.
thread_local std::vector<Pending> pending;

std::string demangled(const std::string& symbol) {
  char* text = abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr);
  const std::string result = text ? text : "";
  std::free(text);
  return result;
}

// Before GCC 13, the library does not know `_Float16`. It knows an older code, and spells that `half`.
std::string signature_of(const std::string& symbol) {
  if (symbol.rfind("_Z", 0)) return symbol;
  std::string older = symbol;
  for (size_t at; (at = older.find("DF16_")) != older.npos;) older.replace(at, 5, "Dh");
  const std::string signature = demangled(older);
  return signature.empty() ? demangled(symbol) : signature;
}

bool is_named(const std::string& signature, const std::string& name) {
  return signature == name || signature.rfind(name + "(", 0) == 0;
}

// With no module, the device reports that there is no such kernel.
int launch(Module* module, const std::string& signature) {
  const Pending launch = std::move(pending.back());
  pending.pop_back();
  if (module && module->sent_on != connection_number()) {
    module->number = ask("module", {}, module->description).value;
    module->sent_on = connection_number();
  }
  Words words{module ? module->number : 0, launch.block_dim, launch.stream};
  words.insert(words.end(), launch.arguments.begin(), launch.arguments.end());
  std::fflush(stdout);  // what the kernel prints comes after what the host has
  return status_of(ask("launch", words, launch.bytes + signature));
}

}  // namespace
}  // namespace npuviz

void* npuvizRegisterModule(const char* description) { return new npuviz::Module{description}; }

void npuvizRegisterKernel(void* module, const void* stub, const char* symbol) {
  const std::lock_guard lock(npuviz::line());
  npuviz::kernels()[stub] = {static_cast<npuviz::Module*>(module), npuviz::signature_of(symbol)};
}

void npuvizUnregisterModule(void* module) {
  const std::lock_guard lock(npuviz::line());
  std::erase_if(npuviz::kernels(), [&](const auto& entry) { return entry.second.module == module; });
  delete static_cast<npuviz::Module*>(module);
}

void npuvizConfigure(uint32_t block_dim, void* stream) { npuviz::pending.push_back({block_dim, npuviz::word(stream)}); }

void npuvizArgument(NpuvizSort sort, const void* bytes, size_t size_bytes) {
  npuviz::Pending& launch = npuviz::pending.back();
  launch.arguments.insert(launch.arguments.end(), {sort, size_bytes});
  launch.bytes.append(static_cast<const char*>(bytes), size_bytes);
}

int npuvizLaunch(const void* stub) {
  const std::lock_guard lock(npuviz::line());
  const auto found = npuviz::kernels().find(stub);
  if (found == npuviz::kernels().end()) return npuviz::launch(nullptr, "a kernel that has been unloaded");
  return npuviz::launch(found->second.module, found->second.signature);
}

int npuvizLaunchByName(const char* name) {
  const std::lock_guard lock(npuviz::line());
  for (const auto& [stub, kernel] : npuviz::kernels())
    if (npuviz::is_named(kernel.signature, name)) return npuviz::launch(kernel.module, kernel.signature);
  return npuviz::launch(nullptr, name);
}

void npuvizSetOption(const char* name, uint64_t value) { npuviz::ask("option", {value}, name); }
