// A wrapper's launches. They share their cores, each of which runs the whole wrapper and enters the kernels meant for it.
#include "queues.hpp"

Word launch_peers, launch_subblocks;

namespace {

Word chosen_kernel = -1, launches;
struct {
  Word block, subblock, subblocks;
} home;  // this core's place among all those of the run
bool is_vector_only;  // a launch of vector blocks, in a run of mixed ones
bool knows_slot = true;

void end_previous_launch() {
  end_with_mask();
  npuviz_begin("next launch");
  npuviz_end();
  forget_pipe();
  forget_placed_tiles();
  knows_slot = false;
}

// Gives this core its numbers in a launch, and says whether it has a part in it.
bool take_part(long block_dim) {
  const Word block = chosen_kernel < 0 ? 0 : context.kernel_blocks[chosen_kernel];
  const Word cubes = block >> 4, vectors = block & 15;
  const Word own = !block ? home.subblocks : context.is_cube ? cubes : vectors;
  is_vector_only = block && !cubes;
  block_num = block_dim;
  block_idx = is_vector_only ? home.block * home.subblocks + home.subblock : home.block;
  context.subblock_id = is_vector_only ? 0 : home.subblock;
  context.subblock_count = own;
  launch_peers = block || block_dim < context.block_num ? block_dim * own : 0;
  launch_subblocks = cubes && vectors == 1;
  return block_idx < block_dim && context.subblock_id < own;
}

}  // namespace

extern "C" {

// launch_sites.py puts a call to this before each launch.
void npuviz_choose_kernel(Word number) { chosen_kernel = number; }

bool npuviz_launch(long block_dim) {
  if (context.on_host) {
    npuviz_begin("launch");
    npuviz_number(npuviz::SIGNED, block_dim);
    npuviz_number(npuviz::SIGNED, chosen_kernel);
    npuviz_end();
    return false;
  }
  if (launches++) end_previous_launch();
  else home = {context.block_idx, context.subblock_id, context.subblock_count};
  in_host_code = !take_part(block_dim);
  return !in_host_code;
}

void npuviz_landed() { in_host_code = context.is_wrapper; }

// A block may have another place in each launch. Asking costs the core a thread, so it waits until a kernel wants to know.
long npuviz_slot() {
  if (!knows_slot) {
    npuviz_begin("slot");
    context.slot = *static_cast<const Word*>(npuviz_ask());
    knows_slot = true;
  }
  return is_vector_only ? context.slot * home.subblocks + home.subblock : context.slot;
}
}
