// How a record describes a tile and a tensor. operands.py reads these.
#pragma once

namespace npuviz {

using Word = long;

struct TileFields {
  char dtype[8];
  Word type, rows, cols, block_layout, box_layout, box_bytes, pad, compact, dynamic_rows, dynamic_cols;
  Word address, valid_rows, valid_cols, k_aligned;
  Word conv_layout, conv_rank, conv_shape[6];  // of a ConvTile, which has only a type and an address besides
};

struct TensorFields {
  char dtype[8];
  Word layout, pointer, shape[5], strides[5];
};

constexpr Word NO_ADDRESS = -1;

}  // namespace npuviz
