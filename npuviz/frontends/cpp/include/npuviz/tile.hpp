// Views of on-chip memory.
#pragma once

#include "enums.hpp"
#include "placed.hpp"
#include "traits.hpp"

namespace npuviz {

constexpr int TIES_AWAY = 2;

}  // namespace npuviz

namespace pto {

template <TileType Type, typename Element, int R, int C, BLayout Blocks = BLayout::RowMajor, int ValidR = R,
          int ValidC = C, SLayout Box = SLayout::NoneBox, int BoxBytes = TileConfig::fractalABSize,
          auto Pad = PadValue::Null, CompactMode Packing = CompactMode::Null>
struct Tile : npuviz::Placed<Tile<Type, Element, R, C, Blocks, ValidR, ValidC, Box, BoxBytes, Pad, Packing>, Type,
                             Element, R * C> {
  using DType = Element;
  using TileDType = Element*;
  static constexpr TileType Loc = Type;
  static constexpr int Rows = R, Cols = C, Numel = R * C, ValidRow = ValidR, ValidCol = ValidC;
  static constexpr BLayout BFractal = Blocks;
  static constexpr SLayout SFractal = Box;
  static constexpr int SFractalSize = BoxBytes;
  static constexpr auto PadVal = Pad;
  static constexpr CompactMode Compact = Packing;
  static constexpr bool isRowMajor = Blocks == BLayout::RowMajor, isBoxedLayout = Box != SLayout::NoneBox;
  static constexpr bool isInnerRowMajor = Box == SLayout::RowMajor, isInnerColMajor = Box == SLayout::ColMajor;
  static constexpr int RowStride = isRowMajor ? C : 1, ColStride = isRowMajor ? 1 : R;

 private:
  static constexpr int across = BoxBytes == 1024 ? 16 : BoxBytes == 32 ? 2 : 32 / sizeof(Element);

 public:
  static constexpr int InnerRows = !isBoxedLayout ? 1 : isInnerRowMajor ? 16 : across;
  static constexpr int InnerCols = !isBoxedLayout ? 1 : isInnerRowMajor ? across : 16;
  static constexpr int InnerNumel = InnerRows * InnerCols;

  static_assert(R > 0 && C > 0 && ValidR <= R && ValidC <= C, "the valid region must fit in the tile");
  static_assert(isBoxedLayout || (isRowMajor ? C : R) * sizeof(Element) % 32 == 0,
                "a tile's rows (its columns, if ColMajor) must be a multiple of 32 bytes long");
  static_assert(C % InnerCols == 0 && (R % InnerRows == 0 || R == 1 || Type == TileType::Vec || BoxBytes == 32),
                "a fractal tile must consist of whole boxes");

  Tile() {}
  Tile(unsigned rows, unsigned cols) requires(ValidR == DYNAMIC && ValidC == DYNAMIC)
      : RowMaskInternal(rows), ColMaskInternal(cols) {}
  Tile(unsigned rows) requires(ValidR == DYNAMIC && ValidC != DYNAMIC) : RowMaskInternal(rows) {}
  Tile(unsigned cols) requires(ValidR != DYNAMIC && ValidC == DYNAMIC) : ColMaskInternal(cols) {}

  static constexpr unsigned GetValidRow() requires(ValidR != DYNAMIC) { return ValidR; }
  static constexpr unsigned GetValidCol() requires(ValidC != DYNAMIC) { return ValidC; }
  unsigned GetValidRow() const requires(ValidR == DYNAMIC) { return RowMaskInternal; }
  unsigned GetValidCol() const requires(ValidC == DYNAMIC) { return ColMaskInternal; }
  void SetValidRow(unsigned rows) requires(ValidR == DYNAMIC) { RowMaskInternal = rows; }
  void SetValidCol(unsigned cols) requires(ValidC == DYNAMIC) { ColMaskInternal = cols; }
  void SetValidShape(unsigned rows, unsigned cols) {
    SetValidRow(rows);
    SetValidCol(cols);
  }

  bool GetKAligned() const { return k_aligned_; }
  void SetKAligned(bool aligned) { k_aligned_ = aligned; }
  // These set the core's mode, for the products of all tiles.
  void SetMadTF32Mode(auto... rounding) { npuviz::tf32_rounding = (npuviz::TIES_AWAY, ..., int(rounding)); }
  void ResetMadMode() { npuviz::tf32_rounding = 0; }

  DType GetValue(uint32_t offset) const {
    npuviz_begin_element("GetValue");
    this->npuviz_put();
    return *static_cast<const DType*>(npuviz_get_element(offset, sizeof(DType)));
  }
  void SetValue(uint32_t offset, DType value) {
    npuviz_begin_element("SetValue");
    this->npuviz_put();
    *static_cast<DType*>(npuviz_set_element(offset, sizeof(DType))) = value;
  }

  npuviz::TileFields npuviz_fields() const {
    static constexpr npuviz::TileFields fixed = [] {
      using npuviz::Word;
      npuviz::TileFields fields{{}, Word(Type), R, C, Word(Blocks), Word(Box), BoxBytes, Word(Pad), Word(Packing),
                                ValidR == DYNAMIC, ValidC == DYNAMIC};
      npuviz::name_dtype<Element>(fields.dtype);
      return fields;
    }();
    npuviz::TileFields fields = fixed;
    fields.valid_rows = ValidR == DYNAMIC ? RowMaskInternal : ValidR;
    fields.valid_cols = ValidC == DYNAMIC ? ColMaskInternal : ValidC;
    fields.k_aligned = k_aligned_;
    return fields;
  }

 private:
  bool k_aligned_ = false;

 public:
  unsigned RowMaskInternal = 0, ColMaskInternal = 0;
};

#define NPUVIZ_CUBE_TILE(Type, Blocks, Box, Bytes)                                    \
  template <typename T, int R, int C, int ValidR = R, int ValidC = C>                 \
  using Tile##Type = Tile<TileType::Type, T, R, C, Blocks, ValidR, ValidC, Box, Bytes>; \
  template <typename T, int R, int C, int ValidR = R, int ValidC = C>                 \
  using Tile##Type##Compact =                                                         \
      Tile<TileType::Type, T, R, C, Blocks, ValidR, ValidC, Box, Bytes, PadValue::Null, CompactMode::Normal>;
NPUVIZ_CUBE_TILE(Left, NPUVIZ_LEFT_BLOCKS, SLayout::RowMajor, 512)
NPUVIZ_CUBE_TILE(Right, BLayout::RowMajor, SLayout::ColMajor, 512)
NPUVIZ_CUBE_TILE(Acc, BLayout::ColMajor, SLayout::RowMajor, 1024)
#undef NPUVIZ_CUBE_TILE

template <typename Object, typename Address>
void TASSIGN(Object& object, Address address) {
  if constexpr (!requires { Object::Loc; }) object.npuviz_assign(address);
  else if (npuviz_manual_work(), !npuviz_is_auto()) object.npuviz_assign((npuviz::Word)address);
}

template <std::size_t Address, typename TileData>
void TASSIGN(TileData& tile) {
  TASSIGN(tile, Address);
}

}  // namespace pto
