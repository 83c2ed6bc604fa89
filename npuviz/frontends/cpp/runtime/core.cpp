// A core's start, its place in the launch, and its call stack.
#include "runtime.hpp"

Context context;
Frame* top_frame;
bool in_host_code;

extern "C" {

long block_idx, block_num;

void __wasm_call_ctors();
void npuviz_main(char* arguments);

__attribute__((export_name("context"))) Context* npuviz_context() { return &context; }

__attribute__((export_name("run"))) Size npuviz_run() {
  block_idx = context.block_idx;
  block_num = context.block_num;
  in_host_code = context.is_wrapper;
  __wasm_call_ctors();
  npuviz_main(context.arguments);
  end_with_mask();
  return last_batch();
}

long npuviz_subblock(bool count) {
  static bool reported;
  if (!count && !reported) {
    reported = true;
    npuviz_begin("get_subblockid");
    npuviz_end();
  }
  return count ? context.subblock_count : context.subblock_id;
}

long npuviz_subblock_quietly() { return context.subblock_id; }

bool npuviz_is_cube() { return context.is_cube; }
bool npuviz_is_auto() { return context.is_auto; }
Word npuviz_system_workspace() { return context.system_workspace; }

// The program runs ahead of the engine's time, so all that it can be given is a count that rises.
long npuviz_clock() {
  static long readings;
  if (!readings) {
    npuviz_begin("clock");
    npuviz_end();
  }
  return ++readings;
}

// instrument.py puts a call to this in every loop.
void npuviz_look_up() {
  if (context.must_stop) __builtin_trap();
}

void npuviz_enter(Frame* frame, Word site, Word variable_count, Word scalar_count) {
  npuviz_look_up();
  if (reinterpret_cast<Size>(frame) < LOWEST_OWN_ADDRESS + 65536) stop("stack overflow", 0);
  frame->place = site;
  frame->caller = top_frame;
  frame->variable_count = variable_count;
  for (Word i = 0; i < variable_count; ++i) frame->variables[i].size_bytes = 0;
  for (Word i = 0; watching && i < scalar_count; ++i) frame->scalars()[i] = 0;
  top_frame = frame;
}

void npuviz_variable(Frame* frame, Word slot, const char* start, Size size_bytes, Word id) {
  frame->variables[slot] = {start, size_bytes, id};
}

void npuviz_leave(Frame* frame) {
  if (watching) forget_below(frame);
  top_frame = frame->caller;
}

int __cxa_atexit(void (*)(void*), void*, void*) { return 0; }
[[noreturn]] void abort() { stop("abort", 0); }
[[noreturn]] void __assert_fail(const char*, const char*, int, const char*) { stop("assert", 0); }
}
