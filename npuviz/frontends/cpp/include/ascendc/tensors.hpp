// LocalTensor and GlobalTensor: an address with a type, and for a LocalTensor the buffer that it was taken from.
#pragma once

#include "../npuviz/queues.hpp"
#include "positions.hpp"
#include "shapes.hpp"

namespace AscendC {
using pto::int4b_t;
using TTagType = int32_t;
}  // namespace AscendC

namespace npuviz {

template <typename T>
constexpr Word element_bits = std::is_same_v<T, pto::int4b_t> ? 4 : 8 * sizeof(T);

struct DtypeName {
  char text[9] = {};
};
// A struct is moved as its bytes.
template <typename T>
constexpr DtypeName dtype_name = [] {
  char name[8] = {};
  name_dtype<std::conditional_t<std::is_same_v<T, bool>, uint8_t, std::remove_cv_t<T>>>(name);
  if (!name[0]) name_dtype<uint8_t>(name);
  DtypeName result;
  for (int i = 0; i < 8; ++i) result.text[i] = name[i];
  return result;
}();

// All of a LocalTensor that does not depend on its type, so that it is compiled once.
struct LocalPlace {
  Word address = -1, size_bytes = 0;
  AscendC::TPosition position = AscendC::TPosition::MAX;
  Slot* slot = nullptr;   // if it came from a queue or a TBuf
  mutable Buffer buffer;  // one that the kernel placed itself is named after the first variable that holds it
  // A tensor goes by the first variable that holds it. Until one does, a part of another goes by that one's name.
  mutable TensorName tensor;
  mutable bool has_own_name = false;

  Memory memory() const { return Memory(buffer.memory); }

  const LocalPlace& named() const {
    if (!slot && buffer.name.variable < 0) npuviz_name(this, &buffer.name);
    if (!has_own_name) has_own_name = npuviz_name_tensor(this, &tensor);
    return *this;
  }
  void describe(OnChipFields& fields, const char* dtype) const {
    named();
    // After a `Reset`, the slot may stand for another buffer.
    const bool has_state = slot && slot->buffer.start == buffer.start && slot->buffer.name.offset == buffer.name.offset &&
                           slot->buffer.name.variable == buffer.name.variable;
    fields = {.address = address, .buffer = buffer, .state = has_state ? slot->state : NO_STATE, .tensor = tensor};
    __builtin_memcpy(fields.dtype, dtype, sizeof fields.dtype);
  }
  void put(const char* dtype) const {
    OnChipFields fields;
    describe(fields, dtype);
    npuviz_on_chip(&fields);
  }
  void* element(const char* call, Word offset_bytes, const char* dtype) const {
    OnChipFields fields;
    describe(fields, dtype);
    fields.address += offset_bytes;
    npuviz_expect_access(call, (void*)fields.address, &fields);
    return (void*)fields.address;
  }
  void take(Slot* taken, AscendC::TPosition at) {
    slot = taken, buffer = taken->buffer, position = at;
    address = buffer.start, size_bytes = buffer.size_bytes;
    has_own_name = false;
  }
  void lay(AscendC::TPosition at, Word start, Word bytes) {
    slot = nullptr, buffer = {memory_of(at), start, bytes}, position = at;
    address = start, size_bytes = bytes;
  }
  void skip(Word bytes) { address += bytes, size_bytes -= bytes, has_own_name = false; }
};

// Some libraries place a tensor by assigning to the fields of the vendor's `address_`. These take no room, so each
// lies where its tensor begins, which is where its LocalPlace is.
struct AddressFields {
  struct Position {
    void operator=(uint8_t position) {
      LocalPlace& place = *reinterpret_cast<LocalPlace*>(this);
      place.position = AscendC::TPosition(position);
      place.buffer.memory = memory_of(place.position);
    }
  };
  struct Start {
    void operator=(uint64_t address) {
      LocalPlace& place = *reinterpret_cast<LocalPlace*>(this);
      place.slot = nullptr;
      place.buffer = {.memory = place.buffer.memory};
      place.address = address;
    }
  };
  [[no_unique_address]] Position logicPos;
  [[no_unique_address]] Start bufferAddr;
};

}  // namespace npuviz

namespace AscendC {

template <typename T>
class LocalTensor {
 public:
  using PrimType = T;
  npuviz::LocalPlace npuviz_place;  // first: the runtime names a tensor by this member's address
  ShapeInfo npuviz_shape;
  [[no_unique_address]] npuviz::AddressFields address_;

  LocalTensor() {}
  LocalTensor(TPosition pos, uint32_t addr, uint32_t tileSize) { npuviz_place.lay(pos, addr, bytes_of(tileSize)); }
  LocalTensor(const npuviz::LocalPlace& place, const ShapeInfo& shape) : npuviz_place(place), npuviz_shape(shape) {}

  LocalTensor operator[](uint32_t offset) const {
    LocalTensor rest(npuviz_place.named(), npuviz_shape);
    rest.npuviz_place.skip(bytes_of(offset));
    return rest;
  }
  template <typename U>
  LocalTensor<U> ReinterpretCast() const {
    return {npuviz_place.named(), npuviz_shape};
  }

  // A cube core's scalar unit cannot reach a tensor. There these do nothing.
  T GetValue(uint32_t index) const {
    T value{};
    if (!npuviz_is_cube()) __builtin_memcpy(&value, npuviz_load(element("GetValue", index), sizeof(T)), sizeof(T));
    return value;
  }
  template <typename S>
  void SetValue(uint32_t index, const S value) const {
    const T converted = static_cast<T>(value);
    if (!npuviz_is_cube()) __builtin_memcpy(npuviz_store(element("SetValue", index), sizeof(T)), &converted, sizeof(T));
  }
  T& operator()(uint32_t offset) const { return *static_cast<T*>(element("operator()", offset)); }

  uint64_t GetPhyAddr(uint32_t offset = 0) const {
    npuviz_allow_ub_pointers();
    return npuviz_place.address + bytes_of(offset);
  }
  int32_t GetPosition() const { return int32_t(npuviz_place.position); }
  uint32_t GetSize() const { return npuviz_place.size_bytes * 8 / npuviz::element_bits<T>; }
  uint32_t GetLength() const { return npuviz_place.size_bytes; }
  void InitBuffer(uint32_t bufferOffset, uint32_t bufferSize) {
    npuviz_place.lay(npuviz_place.position, bufferOffset, bytes_of(bufferSize));
  }
  void SetSize(uint32_t size) { npuviz_place.size_bytes = bytes_of(size); }
  void SetBufferLen(uint32_t dataLen) { npuviz_place.size_bytes = dataLen; }
  template <typename S>
  void SetAddrWithOffset(LocalTensor<S>& src, uint32_t offset) {
    npuviz_place = src[offset].npuviz_place;
  }
  void SetUserTag(TTagType tag) { npuviz_place.slot->tag = tag; }
  TTagType GetUserTag() const { return npuviz_place.slot->tag; }
  void SetShapeInfo(const ShapeInfo& shapeInfo) { npuviz_shape = shapeInfo; }
  ShapeInfo GetShapeInfo() const { return npuviz_shape; }

  // As in `z = x + y`.
  template <typename Pending, typename = decltype(&Pending::npuviz_is_pending)>
  void operator=(const Pending& operation) const {
    operation.npuviz_into(*this);
  }

  void npuviz_put() const { npuviz_place.put(npuviz::dtype_name<T>.text); }
  // Gives the bits of an element.
  npuviz::Word npuviz_describe(npuviz::OnChipFields& fields) const {
    npuviz_place.describe(fields, npuviz::dtype_name<T>.text);
    return npuviz::element_bits<T>;
  }

 private:
  static constexpr npuviz::Word bytes_of(npuviz::Word elements) { return elements * npuviz::element_bits<T> / 8; }
  void* element(const char* call, uint32_t index) const {
    if constexpr (npuviz::element_bits<T> == 4) npuviz_refuse("scalar access to a tensor of int4b_t");
    return npuviz_place.element(call, bytes_of(index), npuviz::dtype_name<T>.text);
  }
};

enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT = 4 };
enum class CacheRwMode { READ = 1, WRITE, RW };

template <typename T>
class GlobalTensor {
 public:
  using PrimType = T;
  T* npuviz_pointer = nullptr;
  uint64_t npuviz_size = 0;
  ShapeInfo npuviz_shape;

  GlobalTensor() {}
  void SetGlobalBuffer(T* buffer, uint64_t bufferSize = 0) { npuviz_pointer = buffer, npuviz_size = bufferSize; }

  GlobalTensor operator[](uint64_t offset) const {
    GlobalTensor rest = *this;
    rest.SetGlobalBuffer(GetPhyAddr(offset), npuviz_size - offset);
    return rest;
  }

  T GetValue(uint64_t offset) const {
    std::remove_const_t<T> value;
    __builtin_memcpy(&value, npuviz_load(element("GetValue", offset), sizeof(T)), sizeof(T));
    return value;
  }
  void SetValue(uint64_t offset, T value) const {
    __builtin_memcpy(npuviz_store(element("SetValue", offset), sizeof(T)), &value, sizeof(T));
  }
  T& operator()(uint64_t offset) const { return *element("operator()", offset); }

  const T* GetPhyAddr() const { return npuviz_pointer; }
  T* GetPhyAddr(uint64_t offset) const { return npuviz_pointer + (npuviz::element_bits<T> == 4 ? offset / 2 : offset); }
  uint64_t GetSize() const { return npuviz_size; }
  void SetShapeInfo(const ShapeInfo& shapeInfo) { npuviz_shape = shapeInfo; }
  ShapeInfo GetShapeInfo() const { return npuviz_shape; }
  // The timing model takes no hint about the cache.
  template <CacheRwMode rwMode = CacheRwMode::RW>
  void SetL2CacheHint(CacheMode) {}

  void npuviz_put() const {
    npuviz::TensorFields fields{.pointer = npuviz::Word(npuviz_pointer), .shape = {1, 1, 1, 1, 1}};
    __builtin_memcpy(fields.dtype, npuviz::dtype_name<T>.text, sizeof fields.dtype);
    npuviz_tensor(&fields);
  }

 private:
  T* element(const char* call, uint64_t offset) const {
    npuviz_expect_access(call, GetPhyAddr(offset), nullptr);
    return GetPhyAddr(offset);
  }
};

// Lays tensors end to end, for a kernel that has no TPipe.
template <Hardware hard = Hardware::UB>
class LocalMemAllocator {
 public:
  LocalMemAllocator() { npuviz::note_work_in<npuviz::memory_of(hard)>(); }
  uint32_t GetCurAddr() const { return next_; }

  template <TPosition pos, class DataType>
  LocalTensor<DataType> Alloc(uint32_t tileSize) {
    LocalTensor<DataType> tensor(pos, next_, tileSize);
    next_ += tensor.GetLength();
    return tensor;
  }
  template <TPosition pos, class DataType, uint32_t tileSize>
  LocalTensor<DataType> Alloc() {
    return Alloc<pos, DataType>(tileSize);
  }
  template <class DataType>
  LocalTensor<DataType> Alloc(uint32_t tileSize) {
    using enum TPosition;
    constexpr TPosition usual[] = {GM, VECCALC, A1, A2, B2, CO1, C2, C2PIPE2GM};
    return Alloc<usual[size_t(hard)], DataType>(tileSize);
  }
  template <class DataType, uint32_t tileSize>
  LocalTensor<DataType> Alloc() {
    return Alloc<DataType>(tileSize);
  }

 private:
  uint32_t next_ = 0;
};

}  // namespace AscendC
