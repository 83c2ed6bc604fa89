// Every load and store through a pointer comes here. Those to global memory or UB become steps of the scalar unit.
#include "runtime.hpp"

extern "C" char __heap_base;

namespace {

constexpr Size LOWEST_GLOBAL_ADDRESS = 1UL << 39;

bool is_own(const void* pointer) {
  const Size address = reinterpret_cast<Size>(pointer);
  return address >= LOWEST_OWN_ADDRESS && address < reinterpret_cast<Size>(&__heap_base);
}

// The references that tensors gave out last. One expression, such as `z(i) = x(i) + y(i)`, holds several at once.
struct Expected {
  const char* call;
  const void* address;
  npuviz::OnChipFields fields;
};
Expected expected[8];
Word next_expected;

const Expected* expected_at(const void* pointer) {
  for (Word age = 1; age <= 8; ++age)
    if (const Expected& one = expected[(next_expected - age) & 7]; one.call && one.address == pointer) return &one;
  return nullptr;
}

// An access through a tensor goes by its call's name, and on chip by its buffer's.
struct Through {
  explicit Through(const void* pointer) : tensor(expected_at(pointer)) {
    if (tensor) npuviz_begin_call(tensor->call, npuviz::CALL);
  }
  ~Through() {
    if (tensor) npuviz_end_call();
  }
  void put() const {
    if (!tensor || !tensor->fields.dtype[0]) return;
    npuviz_keyword("tensor");
    npuviz_on_chip(&tensor->fields);
  }
  const Expected* tensor;
};

void begin_access(const char* name, const void* pointer, Size size_bytes) {
  const Size address = place(reinterpret_cast<Word>(pointer));
  const bool in_ub = address < LOWEST_OWN_ADDRESS && context.ub_pointers;
  if ((!in_ub && address < LOWEST_GLOBAL_ADDRESS) || size_bytes > MAX_TRANSFER_BYTES) stop("wild pointer", address);
  if (in_host_code) stop("host access", address);
  npuviz_begin(name);
  npuviz_number(npuviz::UNSIGNED, address);
}

Size smaller(Size a, Size b) { return a < b ? a : b; }

}  // namespace

extern "C" {

void npuviz_allow_ub_pointers() { context.ub_pointers = 1; }

void npuviz_expect_access(const char* call, const void* address, const npuviz::OnChipFields* fields) {
  if (fields) npuviz_allow_ub_pointers();
  expected[next_expected++ & 7] = {call, address, fields ? *fields : npuviz::OnChipFields{}};
}

const void* npuviz_load(const void* pointer, Size size_bytes) {
  if (is_own(pointer)) return pointer;
  const Through through(pointer);
  begin_access("scalar load", pointer, size_bytes);
  npuviz_number(npuviz::UNSIGNED, size_bytes);
  through.put();
  return npuviz_ask();
}

// One call may take several numbers from global memory, so the copies take turns.
const void* npuviz_readable(const void* pointer, Size size_bytes) {
  static Word copies[8], next;
  if (reinterpret_cast<Size>(pointer) < LOWEST_GLOBAL_ADDRESS) return pointer;
  Word* copy = &copies[next++ & 7];
  __builtin_memcpy(copy, npuviz_load(pointer, size_bytes), size_bytes);
  return copy;
}

// The caller stores straight into the record, which is not handed over before the next one begins.
void* npuviz_store(void* pointer, Size size_bytes) {
  if (is_own(pointer)) {
    npuviz_wrote(pointer, size_bytes);
    return pointer;
  }
  const Through through(pointer);
  begin_access("scalar store", pointer, size_bytes);
  npuviz_number(npuviz::BYTES, size_bytes);
  const Word words = (size_bytes + 7) / 8;
  Word* payload = reserve(words);
  payload[words - 1] = 0;
  through.put();
  npuviz_end();
  return payload;
}

void* memmove(void* target, const void* source, Size size_bytes) {
  if (is_own(target) && is_own(source)) {
    if (watching) copy_marks(target, source, size_bytes);
    return __builtin_memmove(target, source, size_bytes);
  }
  for (Size at = 0; at < size_bytes; at += MAX_TRANSFER_BYTES) {
    const Size part = smaller(size_bytes - at, MAX_TRANSFER_BYTES);
    const void* from = npuviz_load(static_cast<const char*>(source) + at, part);
    __builtin_memmove(npuviz_store(static_cast<char*>(target) + at, part), from, part);
  }
  return target;
}

void* memcpy(void* target, const void* source, Size size_bytes) { return memmove(target, source, size_bytes); }

void* memset(void* target, int value, Size size_bytes) {
  for (Size at = 0; at < size_bytes; at += MAX_TRANSFER_BYTES) {
    const Size part = smaller(size_bytes - at, MAX_TRANSFER_BYTES);
    __builtin_memset(npuviz_store(static_cast<char*>(target) + at, part), value, part);
  }
  return target;
}
}
