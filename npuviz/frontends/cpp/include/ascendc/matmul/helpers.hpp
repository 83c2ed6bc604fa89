// The small things that come with the Matmul library. Only a kernel that includes the library gets it, since others
// often define these names themselves.
#pragma once

enum class CubeFormat : int32_t { ND, NZ, ZN, ZZ, NN, ND_ALIGN, SCALAR, VECTOR, ROW_MAJOR = ND, COLUMN_MAJOR = 8 };

namespace AscendC {

namespace Impl {
constexpr int32_t QUEUE_DEPTH = 1;
}

template <typename T>
T Ceil(T num1, T num2) {
  return (num1 + num2 - 1) / num2;
}
template <typename T>
T CeilAlign(T num1, T num2) {
  return (num1 + num2 - 1) / num2 * num2;
}
inline uint16_t CeilDiv(uint16_t num1, uint16_t num2) { return (num1 + num2 - 1) / num2; }
inline uint16_t CeilAlign(uint16_t num1, uint16_t num2) { return CeilDiv(num1, num2) * num2; }

}  // namespace AscendC
