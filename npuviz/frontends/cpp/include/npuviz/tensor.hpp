// Views of global memory.
#pragma once

#include "enums.hpp"
#include "record.hpp"
#include "traits.hpp"

namespace npuviz {

// Five numbers, some fixed by the type. Takes all five, or only those that are not fixed.
template <int64_t... Fixed, typename... Given>
constexpr void fill_five(int64_t (&five)[5], Given... given) {
  constexpr int64_t fixed[] = {Fixed...};
  constexpr int count = sizeof...(Given);
  static_assert(count == 0 || count == 5 || count == ((Fixed == pto::DYNAMIC) + ...),
                "give one value for each dynamic dimension, or all five");
  const int64_t values[] = {static_cast<int64_t>(given)..., 1};
  for (int dim = 0, next = 0; dim < 5; ++dim) {
    if (fixed[dim] != pto::DYNAMIC) five[dim] = fixed[dim];
    else five[dim] = values[count == 5 ? dim : count ? next++ : 0];
  }
}

template <typename... T>
concept Numbers = (std::is_convertible_v<T, int64_t> && ...);

constexpr int64_t times(int64_t a, int64_t b) { return a == pto::DYNAMIC || b == pto::DYNAMIC ? pto::DYNAMIC : a * b; }
constexpr int64_t over(int64_t a, int64_t b) { return a == pto::DYNAMIC ? pto::DYNAMIC : a / b; }

}  // namespace npuviz

namespace pto {

template <int64_t N1 = DYNAMIC, int64_t N2 = DYNAMIC, int64_t N3 = DYNAMIC, int64_t N4 = DYNAMIC, int64_t N5 = DYNAMIC>
struct Shape {
  static constexpr int64_t staticShape[5] = {N1, N2, N3, N4, N5};
  template <typename... Given>
    requires npuviz::Numbers<Given...>
  constexpr Shape(Given... given) { npuviz::fill_five<N1, N2, N3, N4, N5>(shape, given...); }
  int64_t shape[5];
};

template <int64_t N1 = DYNAMIC, int64_t N2 = DYNAMIC, int64_t N3 = DYNAMIC, int64_t N4 = DYNAMIC, int64_t N5 = DYNAMIC>
struct Stride {
  static constexpr int64_t staticStride[5] = {N1, N2, N3, N4, N5};
  template <typename... Given>
    requires npuviz::Numbers<Given...>
  constexpr Stride(Given... given) { npuviz::fill_five<N1, N2, N3, N4, N5>(stride, given...); }
  int64_t stride[5];
};

// The shape of a rows x cols matrix in a layout, and the strides of a whole one.
template <typename T, int64_t Rows = DYNAMIC, int64_t Cols = DYNAMIC, Layout L = Layout::ND>
struct TileShape2D : Shape<1, 1, 1, Rows, Cols> {
  using Parent = Shape<1, 1, 1, Rows, Cols>;
  using Parent::Parent;
  template <npuviz::Numbers R, npuviz::Numbers C>
  TileShape2D(R rows, C cols) : Parent(1, 1, 1, rows, cols) {}
};

template <typename T, int64_t Rows, int64_t Cols>
struct TileShape2D<T, Rows, Cols, Layout::NZ>
    : Shape<1, npuviz::over(Cols, 32 / sizeof(T)), npuviz::over(Rows, 16), 16, 32 / sizeof(T)> {
  using Parent = typename TileShape2D::Shape;
  using Parent::Parent;
  template <npuviz::Numbers R, npuviz::Numbers C>
  TileShape2D(R rows, C cols) : Parent(1, cols / (32 / sizeof(T)), rows / 16, 16, 32 / sizeof(T)) {}
};

template <typename T, int64_t Rows = DYNAMIC, int64_t Cols = DYNAMIC, Layout L = Layout::ND>
struct BaseShape2D : Stride<npuviz::times(Rows, Cols), npuviz::times(Rows, Cols), npuviz::times(Rows, Cols),
                            L == Layout::DN ? 1 : Cols, L == Layout::DN ? Rows : 1> {
  using Parent = typename BaseShape2D::Stride;
  using Parent::Parent;
  template <npuviz::Numbers R, npuviz::Numbers C>
  BaseShape2D(R rows, C cols) : Parent(rows * cols, rows * cols, rows * cols, cols, rows) {}
};

template <typename T, int64_t Rows, int64_t Cols>
struct BaseShape2D<T, Rows, Cols, Layout::NZ>
    : Stride<npuviz::times(Rows, Cols), npuviz::times(Rows, 32 / sizeof(T)), 512 / sizeof(T), 32 / sizeof(T), 1> {
  using Parent = typename BaseShape2D::Stride;
  using Parent::Parent;
  template <npuviz::Numbers R, npuviz::Numbers C>
  BaseShape2D(R rows, C cols) : Parent(rows * cols, rows * (32 / sizeof(T)), 0, 0, 1) {}
};

template <typename Element, typename Shape_, typename Stride_, Layout L = Layout::ND>
struct GlobalTensor {
  using Shape = Shape_;
  using Stride = Stride_;
  using DType = std::remove_cv_t<Element>;
  using RawDType = DType;
  static constexpr Layout layout = L;
  static constexpr const int64_t (&staticShape)[5] = Shape::staticShape;
  static constexpr const int64_t (&staticStride)[5] = Stride::staticStride;

  static inline const Shape defaultShape{};
  static inline const Stride defaultStride{};

  GlobalTensor(DType* data = nullptr, const Shape& shape = Shape(), const Stride& stride = Stride())
      : data_(data), shape_(shape), stride_(stride) {}

  DType* data() const { return data_; }
  int64_t GetShape(int dim) const { return shape_.shape[dim]; }
  int64_t GetStride(int dim) const { return stride_.stride[dim]; }
  template <int Dim>
  static constexpr int64_t GetShape() {
    static_assert(staticShape[Dim] != DYNAMIC, "this extent is known only at run time: use GetShape(dim)");
    return staticShape[Dim];
  }
  template <int Dim>
  static constexpr int64_t GetStride() {
    static_assert(staticStride[Dim] != DYNAMIC, "this stride is known only at run time: use GetStride(dim)");
    return staticStride[Dim];
  }
  template <int... Dims, typename... Values>
  void SetShape(Values... values) {
    static_assert(((staticShape[Dims] == DYNAMIC) && ...), "only a dynamic extent can be set");
    ((shape_.shape[Dims] = values), ...);
  }
  template <int... Dims, typename... Values>
  void SetStride(Values... values) {
    static_assert(((staticStride[Dims] == DYNAMIC) && ...), "only a dynamic stride can be set");
    ((stride_.stride[Dims] = values), ...);
  }

  void npuviz_assign(DType* data) { data_ = data; }
  void npuviz_put() const {
    static constexpr npuviz::TensorFields fixed = [] {
      npuviz::TensorFields fields{.layout = static_cast<npuviz::Word>(L)};
      npuviz::name_dtype<DType>(fields.dtype);
      return fields;
    }();
    npuviz::TensorFields fields = fixed;
    fields.pointer = reinterpret_cast<npuviz::Word>(data_);
    __builtin_memcpy(fields.shape, shape_.shape, sizeof fields.shape);
    __builtin_memcpy(fields.strides, stride_.stride, sizeof fields.strides);
    npuviz_tensor(&fields);
  }

 private:
  DType* data_;
  Shape shape_;
  Stride stride_;
};

}  // namespace pto
