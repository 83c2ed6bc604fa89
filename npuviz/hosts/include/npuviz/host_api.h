// What our libascendcl has beside ACL. The other stand-ins call these.
#pragma once

#include <stddef.h>
#include <stdint.h>

// An argument of a kernel whose parameters the host's compiler has not seen. `_Sort` in ../../kernels.py has the same.
enum NpuvizSort : uint64_t { NPUVIZ_BYTES, NPUVIZ_SIGNED, NPUVIZ_UNSIGNED, NPUVIZ_REAL };

extern "C" {

// One launch is these calls, in this order.
void npuvizConfigure(uint32_t block_dim, void* stream);
void npuvizArgument(NpuvizSort sort, const void* bytes, size_t size_bytes);
int npuvizLaunch(const void* stub);
int npuvizLaunchByName(const char* name);

// A module is the source of one file's kernels, as compiler/module.py packs it.
void* npuvizRegisterModule(const char* description);
void npuvizRegisterKernel(void* module, const void* stub, const char* symbol);
void npuvizUnregisterModule(void* module);

// Applies to every later launch: "tiling key", or "core type" with 0 for mixed, 1 for cube and 2 for vector.
void npuvizSetOption(const char* name, uint64_t value);

// Makes memory of the host's an allocation, whose bytes are fetched before each launch and stored after it. Gives its
// address on the device, for aclrtFree. With `by_host_address`, a kernel may also be given the host's own pointer.
void* npuvizMirror(void* host, size_t size_bytes, size_t spare_bytes, const char* name, int by_host_address);

// Gives a figure of the chip, by a name that ../../figures.py knows.
uint64_t npuvizFigure(const char* name);

// Has npuviz say something to the user, once.
void npuvizNote(const char* text);
void npuvizNoteTiming();
}
