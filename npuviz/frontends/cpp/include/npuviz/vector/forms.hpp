// The enumerations of the vector instructions, with the values that npuviz/isa/vector gives them, and common signatures.
#pragma once

#include "../declare.hpp"

namespace pto {

#define NPUVIZ_ALGORITHM(Name) enum class Name##Algorithm : uint8_t { DEFAULT, HIGH_PRECISION };
NPUVIZ_ALGORITHM(Div) NPUVIZ_ALGORITHM(Exp) NPUVIZ_ALGORITHM(Fmod) NPUVIZ_ALGORITHM(FmodS) NPUVIZ_ALGORITHM(Log)
NPUVIZ_ALGORITHM(Pow) NPUVIZ_ALGORITHM(Recip) NPUVIZ_ALGORITHM(Rem) NPUVIZ_ALGORITHM(RemS) NPUVIZ_ALGORITHM(Rsqrt)
NPUVIZ_ALGORITHM(Sqrt)
#undef NPUVIZ_ALGORITHM

enum class RoundMode : uint8_t { CAST_NONE, CAST_RINT, CAST_ROUND, CAST_FLOOR, CAST_CEIL, CAST_TRUNC, CAST_ODD };
enum class SaturationMode : uint8_t { ON, OFF };
enum class CmpMode : uint8_t { EQ, NE, LT, LE, GT, GE };
enum class TFillPadMode : uint8_t { Normal, InPlace, Expand };
enum class MaskPattern : uint8_t { P0101 = 1, P1010, P0001, P0010, P0100, P1000, P1111 };
enum class GatherAxis : uint8_t { GATHER_ROW, GATHER_COL };
enum class ScatterAxis : uint8_t { SCATTER_ROW, SCATTER_COL };
enum class Coalesce : uint8_t { Row, Elem };
enum class GatherOOB : uint8_t { Undefined, Clamp, Wrap, Zero };
enum class GatherExec : uint8_t { Scalar, Simt };
enum class ScatterOOB : uint8_t { Undefined, Skip, Clamp, Wrap };
enum class ScatterAtomicOp : uint8_t { None, Add, Max, Min };
enum class ScatterConflict : uint8_t { Last, Default };
enum class HistByte : uint8_t { BYTE_0, BYTE_1, BYTE_2, BYTE_3 };
enum class QuantType { MXFP8, MXFP4_E2M1, INT8_SYM, INT8_ASYM };
enum class QuantScaleAlg { OCP, NV };
enum class MxQuantAlg { OcpMxFp8E4M3, NvMxFp8E4M3, OcpMxFp4E2M1, NvMxFp4E2M1, Hif4 };
enum class VecStoreMode { ND, NZ };

// Tells an overload's extra tile from a trailing event.
template <typename T>
concept AnyTile = is_tile_data_v<T>;

#define NPUVIZ_THREE_TILES(Name, ...)                                                                                \
  NPUVIZ_INSTRUCTION(Name, (__VA_ARGS__ __VA_OPT__(, ) typename A, typename B, AnyTile C), (A& a, B& b, C& c), a, b, c)
#define NPUVIZ_FOUR_TILES(Name, ...)                                                              \
  NPUVIZ_INSTRUCTION(Name, (__VA_ARGS__ __VA_OPT__(, ) typename A, typename B, typename C, AnyTile D), \
                     (A& a, B& b, C& c, D& d), a, b, c, d)
#define NPUVIZ_SIX_TILES(Name)                                                                            \
  NPUVIZ_INSTRUCTION(Name, (typename A, typename B, typename C, typename D, typename F, AnyTile G), \
                     (A& a, B& b, C& c, D& d, F& f, G& g), a, b, c, d, f, g)
#define NPUVIZ_WITH_SCALAR_AND_TMP(Name, ...)                                                 \
  NPUVIZ_INSTRUCTION(Name, (__VA_ARGS__ __VA_OPT__(, ) typename D, typename S, typename Tmp), \
                     (D& dst, S& src, typename S::DType scalar, Tmp& tmp), dst, src, scalar, tmp)

}  // namespace pto
