// Every load and store through a pointer comes here. Those to global memory or UB become steps of the scalar unit.
#include "runtime.hpp"

extern "C" char __heap_base;

bool is_own(const void* pointer) {
  const Size address = reinterpret_cast<Size>(pointer);
  return address >= LOWEST_OWN_ADDRESS && address < reinterpret_cast<Size>(&__heap_base);
}

namespace {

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
  bool is_on_chip() const { return tensor && tensor->fields.dtype[0]; }
  void put(Size offset) const {
    if (!is_on_chip()) return;
    npuviz::OnChipFields fields = tensor->fields;
    fields.address -= offset;
    npuviz_keyword("tensor");
    npuviz_on_chip(&fields);
  }
  const Expected* tensor;
};

struct Target {
  Size owner, offset;
};

// An element is given by its offset in its array or buffer. One that lies outside its buffer stands by itself.
Target begin_access(const char* name, const void* pointer, Size size_bytes, const Through& through) {
  const Size address = place(reinterpret_cast<Word>(pointer));
  const bool in_ub = address < LOWEST_OWN_ADDRESS && context.ub_pointers;
  if ((!in_ub && address < LOWEST_GLOBAL_ADDRESS) || size_bytes > MAX_TRANSFER_BYTES) stop("wild pointer", address);
  if (in_host_code) stop("host access", address);
  Size owner = in_ub ? 0 : array_of(address);
  if (through.is_on_chip() && through.tensor->fields.buffer.size_bytes >= 0) {
    const npuviz::Buffer& buffer = through.tensor->fields.buffer;
    const bool is_inside = Word(address) >= buffer.start && Word(address + size_bytes) <= buffer.start + buffer.size_bytes;
    owner = is_inside ? buffer.start : address;
  }
  if (size_bytes - 1 >= MAX_ELEMENT_BYTES) owner = address;
  begin_element(name);
  npuviz_number(npuviz::UNSIGNED, owner);
  return {owner, address - owner};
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
  const auto [owner, offset] = begin_access("scalar load", pointer, size_bytes, through);
  npuviz_number(npuviz::UNSIGNED, size_bytes);
  through.put(offset);
  return size_bytes - 1 < MAX_ELEMENT_BYTES ? end_with_read(owner, offset, size_bytes) : npuviz_ask();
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
  const auto [owner, offset] = begin_access("scalar store", pointer, size_bytes, through);
  if (size_bytes - 1 < MAX_ELEMENT_BYTES) {
    npuviz_number(npuviz::BYTES, size_bytes);
    *reserve(1) = 0;
    through.put(offset);
    return end_with_write(owner, offset, size_bytes);
  }
  void* bytes = reserve_late_bytes(size_bytes);
  through.put(offset);
  npuviz_end();
  drop_windows(owner, owner + size_bytes);
  return bytes;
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
