// An operand that is a list of tensors. api/tensor_lists.py describes how it lies in global memory.
#pragma once

#include "tensors.hpp"

namespace AscendC {

template <class T>
class TensorDesc {
 public:
  void SetShapeAddr(uint64_t* shapePtr) { shape_ = shapePtr; }
  uint64_t GetDim() { return dims_; }
  uint64_t GetIndex() { return index_; }
  uint64_t GetShape(uint32_t offset) { return shape_[offset]; }
  T* GetDataPtr() { return data_; }
  GlobalTensor<T> GetDataObj() {
    uint64_t size_bytes = sizeof(T);
    for (uint32_t axis = 0; axis < dims_; ++axis) size_bytes *= shape_[axis];
    GlobalTensor<T> tensor;
    tensor.SetGlobalBuffer(data_, size_bytes);  // the vendor's, too, gives bytes where elements are expected
    return tensor;
  }

 private:
  friend class ListTensorDesc;
  uint32_t dims_ = 0, index_ = 0;
  uint64_t* shape_ = nullptr;
  T* data_ = nullptr;
};

class ListTensorDesc {
 public:
  ListTensorDesc() {}
  ListTensorDesc(void* data, uint32_t = -1, uint32_t = -1) { Init(data); }

  void Init(void* data, uint32_t = -1, uint32_t = -1) {
    const npuviz::Calling as("ListTensorDesc");
    words_ = static_cast<const uint64_t*>(data);
    first_pointer_ = word(0) / 8;
    const uint64_t head = word(1);
    dims_ = uint32_t(head);
    count_ = dims_ ? (first_pointer_ - 1) / (dims_ + 1) : head >> 32 ? head >> 32 : 1;
  }
  uint32_t GetSize() { return count_; }

  template <class T>
  T* GetDataPtr(uint32_t index) {
    const npuviz::Calling as("GetDataPtr");
    return reinterpret_cast<T*>(word(first_pointer_ + index));
  }

  template <class T>
  void GetDesc(TensorDesc<T>& desc, uint32_t index) {
    const npuviz::Calling as("GetDesc");
    desc.dims_ = dims_;
    desc.index_ = index;
    desc.data_ = GetDataPtr<T>(index);
    for (uint32_t axis = 0; desc.shape_ && axis < dims_; ++axis) desc.shape_[axis] = word(2 + index * (dims_ + 1) + axis);
  }

 private:
  uint64_t word(uint64_t index) const { return *static_cast<const uint64_t*>(npuviz_load(words_ + index, 8)); }

  const uint64_t* words_ = nullptr;
  uint64_t first_pointer_ = 0;
  uint32_t dims_ = 0, count_ = 0;
};

}  // namespace AscendC
