// Does what `program` says, so that one build serves any number of random kernels. Most of them race or hang.
#include <pto/pto-inst.hpp>
using namespace pto;

constexpr int WIDTH = 8, TILES = 3, ROWS = 4;
constexpr pipe_t PIPES[] = {PIPE_MTE2, PIPE_V, PIPE_MTE3, PIPE_S};

extern "C" __global__ AICORE void interpret(__gm__ int32_t* data, __gm__ int32_t* program, int length, int laps) {
  Tile<TileType::Vec, int32_t, 1, WIDTH> tiles[TILES];
  for (int number = 0; number < TILES; ++number) TASSIGN(tiles[number], number * 32);
  int32_t total = get_block_idx();
  for (int lap = 0; lap < laps; ++lap)
    for (int at = 0; at < 3 * length; at += 3) {
      const int op = program[at], a = program[at + 1], b = program[at + 2];
      GlobalTensor<int32_t, Shape<1, 1, 1, 1, WIDTH>, Stride<1, 1, 1, WIDTH, 1>> row(data + (b + lap) % ROWS * WIDTH);
      auto& tile = tiles[a % TILES];
      const pipe_t source = PIPES[a % 4], target = PIPES[(a + 1 + b % 3) % 4];
      const int element = (b + lap) % (WIDTH + 1);
      if (op == 0) TLOAD(tile, row);
      if (op == 1) TSTORE(row, tile);
      if (op == 2) TADD(tile, tile, tiles[b % TILES]);
      if (op == 3) total += tile.GetValue(element);
      if (op == 4) tile.SetValue(element, total);
      if (op == 5) total += data[(a * WIDTH + element) % (ROWS * WIDTH + 1)];
      if (op == 6) data[a % ROWS * WIDTH + element] = total;
      if (op == 7) total ^= ((__ubuf__ int32_t*)0)[a % TILES * WIDTH + element];
      if (op == 8 || op == 9) set_flag(source, target, EVENT_ID0);
      if (op == 9 || op == 10) wait_flag(source, target, EVENT_ID0);
      if (op == 11) pipe_barrier(PIPE_ALL);
      if (op == 12 && total % 2) TMULS(tile, tile, total);
      if (op == 13) TASSIGN(tile, b % (TILES + 1) * 32);
      if (op == 14) ffts_cross_core_sync(PIPE_MTE3, 1 | a % 2 << 8), wait_flag_dev(a % 2);
      if (op == 15) TGATHER(tile, tiles[b % TILES], tiles[(b + 1) % TILES], tiles[(b + 2) % TILES]);
    }
}
