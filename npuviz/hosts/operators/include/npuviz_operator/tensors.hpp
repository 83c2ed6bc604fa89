// Shapes, tensors and attributes, as an operator's host functions see them.
#pragma once

#include <cstdio>
#include <initializer_list>
#include <limits>
#include <string>
#include <vector>

#include "graph/tensor.h"

namespace gert {

class Shape {
 public:
  static constexpr size_t kMaxDimNum = 25;
  static constexpr int64_t kInvalidDimValue = std::numeric_limits<int64_t>::min();

  Shape() = default;
  Shape(const std::initializer_list<int64_t>& args) {
    for (const int64_t extent : args) AppendDim(extent);
  }

  size_t GetDimNum() const { return count_; }
  void SetDimNum(size_t dim_num) { count_ = dim_num; }
  bool IsScalar() const { return count_ == 0; }
  void SetScalar() { count_ = 0; }

  int64_t GetDim(size_t idx) const { return idx < kMaxDimNum ? extents_[idx] : kInvalidDimValue; }
  void SetDim(size_t idx, int64_t dim_value) {
    if (idx >= kMaxDimNum) return;
    extents_[idx] = dim_value;
    if (count_ < idx) count_ = idx;  // not idx + 1: callers of the vendor's need SetDimNum too
  }
  Shape& AppendDim(int64_t value) {
    if (count_ < kMaxDimNum) extents_[count_++] = value;
    return *this;
  }
  const int64_t& operator[](size_t idx) const { return extents_[idx]; }
  int64_t& operator[](size_t idx) { return extents_[idx]; }

  int64_t GetShapeSize() const {
    int64_t size = 1;
    for (size_t axis = 0; axis < count_; ++axis)
      if (__builtin_mul_overflow(size, extents_[axis], &size)) return kInvalidDimValue;
    return size;
  }

  bool operator==(const Shape& rht) const {
    return count_ == rht.count_ && std::equal(extents_, extents_ + count_, rht.extents_);
  }
  bool operator!=(const Shape& rht) const { return !(*this == rht); }

 private:
  size_t count_ = 0;
  int64_t extents_[kMaxDimNum] = {};
};

class StorageShape {
 public:
  StorageShape() = default;
  StorageShape(const std::initializer_list<int64_t>& origin_shape, const std::initializer_list<int64_t>& storage_shape)
      : origin_(origin_shape), storage_(storage_shape) {}

  const Shape& GetOriginShape() const { return origin_; }
  const Shape& GetStorageShape() const { return storage_; }
  const Shape& GetShape() const { return origin_; }
  Shape& MutableOriginShape() { return origin_; }
  Shape& MutableStorageShape() { return storage_; }
  bool operator==(const StorageShape& other) const { return origin_ == other.origin_ && storage_ == other.storage_; }
  bool operator!=(const StorageShape& other) const { return !(*this == other); }

 private:
  Shape origin_, storage_;
};

// npuviz has only layouts that are stored as they are written.
struct StorageFormat {
  ge::Format format = ge::FORMAT_ND;

  ge::Format GetOriginFormat() const { return format; }
  ge::Format GetStorageFormat() const { return format; }
};

struct CompileTimeTensorDesc {
  ge::DataType type = ge::DT_UNDEFINED;
  StorageFormat layout;

  ge::DataType GetDataType() const { return type; }
  const StorageFormat& GetFormat() const { return layout; }
  ge::Format GetOriginFormat() const { return layout.format; }
  ge::Format GetStorageFormat() const { return layout.format; }
};

struct Tensor : CompileTimeTensorDesc {
  std::string name;
  StorageShape shape;
  bool has_values = false;
  std::string values;

  const StorageShape& GetShape() const { return shape; }
  const Shape& GetOriginShape() const { return shape.GetOriginShape(); }
  const Shape& GetStorageShape() const { return shape.GetStorageShape(); }
  int64_t GetShapeSize() const { return GetStorageShape().GetShapeSize(); }
  size_t GetSize() const { return GetShapeSize() * ge::GetSizeByDataType(type); }

  const void* GetAddr() const {
    if (has_values) return values.data();
    std::fprintf(stderr, "npuviz: the values of `%s` are null on the host, as the OpDef has no `ValueDepend` for it\n",
                 name.c_str());
    return nullptr;
  }
  template <class T>
  const T* GetData() const {
    return static_cast<const T*>(GetAddr());
  }
};

// Its elements follow it in memory. ../../attributes.py lays these out.
class ContinuousVector {
 public:
  size_t GetSize() const { return size_; }
  size_t GetCapacity() const { return size_; }
  const void* GetData() const { return this + 1; }

 private:
  size_t size_;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
 public:
  const T* GetData() const { return static_cast<const T*>(ContinuousVector::GetData()); }
};

// It is followed by each list's offset from its own start, and then by the lists.
class ContinuousVectorVector {
 public:
  size_t GetSize() const { return size_; }
  const ContinuousVector* Get(size_t index) const {
    const size_t* offsets = &size_ + 1;
    return reinterpret_cast<const ContinuousVector*>(reinterpret_cast<const char*>(this) + offsets[index]);
  }

 private:
  size_t size_;
};

// As with the vendor's, nothing checks that an attribute has the type that it is read as.
struct RuntimeAttrs {
  std::vector<std::string> packed;

  size_t GetAttrNum() const { return packed.size(); }
  template <typename T>
  const T* GetAttrPointer(size_t index) const {
    return index < packed.size() ? reinterpret_cast<const T*>(packed[index].data()) : nullptr;
  }
  const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
  const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
  const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
  const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
  auto* GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
  auto* GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
  auto* GetListListInt(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
  auto* GetListListFloat(size_t index) const { return GetAttrPointer<ContinuousVectorVector>(index); }
};

// Ranges matter only to a graph whose shapes are unknown. Functions that use them must compile, and are never called.
template <typename T>
class Range {
 public:
  Range(T* min = nullptr, T* max = nullptr) : min_(min), max_(max) {}
  T* GetMin() const { return min_; }
  T* GetMax() const { return max_; }
  void SetMin(T* min) { min_ = min; }
  void SetMax(T* max) { max_ = max; }

 private:
  T *min_, *max_;
};

}  // namespace gert
