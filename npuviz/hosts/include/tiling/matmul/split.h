// Cuts a product up: among cores, into base blocks, and into loads of L1.
// The result is consistent and fits the buffers, but the choices are npuviz's and may differ from the vendor's.
#pragma once

#include <algorithm>
#include <cstdint>
#include <tuple>

#include "../../kernel_tiling/kernel_tiling.h"

namespace npuviz::splitting {

constexpr int64_t FRACTAL = 16, OPEN = -1;

constexpr int64_t parts(int64_t extent, int64_t part) { return (extent + part - 1) / part; }
constexpr int64_t padded(int64_t extent, int64_t unit) { return parts(extent, unit) * unit; }

// What a host has said about M, N or K.
struct Axis {
  int64_t extent = OPEN;
  int64_t single = OPEN, least_single = OPEN, most_single = OPEN, single_unit = 1;  // one core's part
  int64_t base = OPEN, least_base = OPEN, most_base = OPEN;
  int64_t unit = FRACTAL;  // of the cube's operands along it

  // Gives one core's part, if so many share the axis.
  int64_t part_for(int64_t cores) const {
    if (single != OPEN) return single;
    int64_t part = std::max(parts(extent, cores), least_single);
    part = padded(padded(part, base != OPEN ? base : unit), single_unit);
    if (most_single > 0) part = std::min(part, most_single);
    return std::min(part, extent);
  }

  // The same, but up to half of the cores may be left idle to make the parts equal.
  int64_t even_part_for(int64_t cores) const {
    for (int64_t used = cores; 2 * used >= cores; --used)
      if (extent % part_for(used) == 0) return part_for(used);
    return part_for(cores);
  }

  // Gives a base block's extent up to `limit`. Many kernels take no care of a last block that is short, so one that
  // divides the core's part is preferred.
  int64_t base_for(int64_t part, int64_t limit) const {
    if (base != OPEN) return base;
    if (most_base > 0) limit = std::min(limit, most_base);
    const int64_t least = padded(std::max<int64_t>(least_base, 1), unit), whole = padded(part, unit);
    const int64_t most = std::max(least, std::min(limit / unit * unit, whole));
    for (int64_t size = most; size >= least && 2 * size > most; size -= unit)
      if (whole % size == 0) return size;
    return most;
  }
};

struct Rooms {
  int64_t l1, l0c, ub, l0a, l0b, bias_table;
};

struct Problem {
  Axis m, n, k;
  Rooms rooms;
  int64_t cores = 1, a_bits = 32, b_bits = 32, c_bits = 32;
  bool has_bias = false, splits_k = false, gives_to_ub = false;
};

inline void split_among_cores(const Problem& problem, TCubeTiling& tiling) {
  const Axis &m = problem.m, &n = problem.n, &k = problem.k;
  std::tuple<bool, double, int64_t> best{true, 1e300, 0};
  for (int64_t down = problem.cores; down >= 1; --down) {
    for (int64_t across = 1; down * across <= problem.cores; ++across) {
      const int64_t rows = m.part_for(down), cols = n.part_for(across);
      const int64_t used = parts(m.extent, rows) * parts(n.extent, cols);
      // Equal parts suit kernels that take no care of tails, and an even count hosts that halve it to get blocks.
      const bool is_ragged = m.extent % rows || n.extent % cols, is_odd = used % 2 > problem.cores % 2;
      const double penalty = (is_ragged ? 1.5 : 1) * (is_odd ? 1.5 : 1);
      const double work = penalty * padded(rows, FRACTAL) * padded(cols, FRACTAL);
      // Of equal choices, load least; or, where the blocks are fixed, have the fewest columns of them.
      const auto cost = std::make_tuple(used > problem.cores, work, n.base != OPEN ? cols : rows + cols);
      if (cost >= best) continue;
      best = cost;
      tiling.singleCoreM = rows, tiling.singleCoreN = cols, tiling.usedCoreNum = std::min(used, problem.cores);
    }
  }
  tiling.singleCoreK = k.even_part_for(problem.splits_k ? problem.cores / tiling.usedCoreNum : 1);
  tiling.usedCoreNum = std::min(tiling.usedCoreNum * parts(k.extent, tiling.singleCoreK), problem.cores);
}

// The vendor recommends 128 x 256 x 64 in half, with L0A and L0B doubled.
inline bool choose_base_block(const Problem& problem, TCubeTiling& tiling) {
  const Rooms& rooms = problem.rooms;
  int64_t room = rooms.l0c / 4;  // in elements of C
  if (problem.gives_to_ub) room = std::min({room, int64_t{128 * 128}, rooms.ub * 8 / problem.c_bits});
  const int64_t least_cols = std::max(problem.n.base, problem.n.unit);
  const int64_t rows = problem.m.base_for(tiling.singleCoreM, std::min<int64_t>(128, room / least_cols));
  const int64_t cols = problem.n.base_for(tiling.singleCoreN, std::min<int64_t>(256, room / rows));
  const int64_t fitting = std::min(rooms.l0a * 8 / (rows * problem.a_bits), rooms.l0b * 8 / (cols * problem.b_bits));
  const int64_t fitting_l1 = (rooms.l1 - 4 * cols) * 8 / (rows * problem.a_bits + cols * problem.b_bits);
  const int64_t depth = problem.k.base_for(tiling.singleCoreK, std::min({int64_t{1024}, fitting / 2, fitting_l1}));
  tiling.baseM = rows, tiling.baseN = cols, tiling.baseK = depth;
  tiling.dbL0A = tiling.dbL0B = 2 * depth <= fitting ? 2 : 1;
  tiling.dbL0C = 8 * rows * cols <= rooms.l0c ? 2 : 1;
  tiling.shareL0CSize = 4 * rows * cols * tiling.dbL0C;
  return depth <= fitting && 4 * rows * cols <= rooms.l0c && (!problem.has_bias || 4 * cols <= rooms.bias_table);
}

inline bool fill_l1(const Problem& problem, TCubeTiling& tiling) {
  const int64_t bias_bytes = problem.has_bias ? 4 * tiling.baseN : 0;
  const int64_t pair_bytes = (tiling.baseM * problem.a_bits + tiling.baseN * problem.b_bits) * tiling.baseK / 8;
  const int64_t pairs = (problem.rooms.l1 - bias_bytes) / pair_bytes;
  const int64_t step = std::max<int64_t>(1, std::min(pairs / 2, parts(tiling.singleCoreK, tiling.baseK)));
  tiling.stepM = tiling.stepN = 1;
  tiling.stepKa = tiling.stepKb = step;
  tiling.depthA1 = tiling.depthB1 = pairs >= 2 ? 2 * step : 1;
  tiling.shareL1Size = tiling.depthA1 * pair_bytes + bias_bytes;
  return pairs >= 1;
}

inline bool split(const Problem& problem, TCubeTiling& tiling) {
  if (problem.cores <= 0) return false;
  for (const Axis& axis : {problem.m, problem.n, problem.k})
    if (axis.extent <= 0) return false;
  // The vendor's manual says that a fixed block must not be larger than the matrix.
  for (const Axis& axis : {problem.m, problem.n})
    if (axis.base > padded(axis.single != OPEN ? axis.single : axis.extent, axis.unit)) return false;
  split_among_cores(problem, tiling);
  return choose_base_block(problem, tiling) && fill_l1(problem, tiling);
}

}  // namespace npuviz::splitting
