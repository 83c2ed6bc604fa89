// Collects records and hands them to the engine in batches, because each crossing is slow.
#include "runtime.hpp"

Word record_count;

namespace {

constexpr Word CAPACITY = 16384, LONGEST_RECORD = 4096;
Word records[CAPACITY];
Word used, record_start;
bool has_tensor;
const char* written_as;
Word acting_for = -1;
// The outermost call of Ascend C's that the program is in.
struct {
  const char* name;
  Word origin, depth;
} call;
alignas(16) char reply[MAX_TRANSFER_BYTES];

void put_text(const char* text, Word words) {
  Word* out = reserve(words);
  for (Word i = 0; i < words; ++i) {
    Size word = 0;
    for (int shift = 0; shift < 64 && *text; shift += 8) word |= Size(static_cast<unsigned char>(*text++)) << shift;
    out[i] = word;
  }
}

// A name takes as many words as hold it and the zero that ends it.
void put_name(const char* name) {
  Word length = 0;
  while (name[length]) ++length;
  put_text(name, length / 8 + 1);
}

// The outermost variable that holds an object: a helper's name for it would say less.
const Variable* variable_at(const void* object) {
  const Variable* found = nullptr;
  for (const Frame* frame = top_frame; frame; frame = frame->caller)
    for (Word i = 0; i < frame->variable_count; ++i)
      if (Size(static_cast<const char*>(object) - frame->variables[i].start) < frame->variables[i].size_bytes)
        found = &frame->variables[i];
  return found;
}

template <typename Fields>
Fields* put_fields(Word tag, const Fields* fields) {
  *reserve(1) = tag;
  return static_cast<Fields*>(__builtin_memcpy(reserve(sizeof(Fields) / 8), fields, sizeof(Fields)));
}

}  // namespace

Word* reserve(Word words) {
  used += words;
  return records + used - words;
}

void abandon_record() { used = record_start; }

void flush(Purpose purpose) {
  const Word count = used;
  used = record_start = 0;
  if (exchange(records, count * 8, reply, purpose)) __builtin_trap();
}

Size last_batch() { return reinterpret_cast<Size>(records) << 32 | used * 8; }

void stop(const char* reason, Word detail) {
  npuviz_begin(reason);
  npuviz_number(npuviz::UNSIGNED, detail);
  npuviz_end();
  flush();
  __builtin_trap();
}

extern "C" {

void npuviz_begin(const char* name) {
  if (watching) watch();
  if (used > CAPACITY - LONGEST_RECORD) flush();
  record_start = used;
  reserve(2)[1] = 0;
  has_tensor = false;
  put_name(name);
  Word* depth = reserve(1);
  *depth = acting_for >= 0;
  if (acting_for >= 0) {
    *reserve(1) = ~acting_for;
    return;
  }
  for (const Frame* frame = top_frame; frame && *depth < MAX_DEPTH; frame = frame->caller, ++*depth)
    *reserve(1) = static_cast<unsigned>(frame->place);
}

void npuviz_number(Word tag, Word bits) {
  *reserve(1) = tag;
  *reserve(1) = bits;
}

void npuviz_text(const char* text) {
  Word size_bytes = 0;
  while (text[size_bytes] && size_bytes < MAX_TEXT_BYTES) ++size_bytes;
  npuviz_number(npuviz::BYTES, size_bytes);
  put_text(text, (size_bytes + 7) / 8);
}

void npuviz_written_as(const char* name) { written_as = name; }

void npuviz_refuse(const char* what) {
  npuviz_begin("refuse");
  npuviz_text(what);
  npuviz_end();
  flush();
  __builtin_trap();
}

void npuviz_keyword(const char* name) {
  *reserve(1) = npuviz::KEYWORD;
  put_name(name);
}

void npuviz_tensor(const npuviz::TensorFields* fields) {
  npuviz::TensorFields* put = put_fields(npuviz::TENSOR, fields);
  if (has_tensor) return;
  has_tensor = true;
  const Size spacing = context.array_spacing, array = (put->pointer + spacing / 2) & -spacing;
  records[record_start + 1] = put->pointer - array;
  put->pointer = array;
}

void npuviz_tile(const npuviz::TileFields* fields, const void* self, const void* origin) {
  const Word address = place(fields->address);
  note_tile_for_mask(fields);
  put_fields(npuviz::TILE, fields)->address = address;
  // A copy goes by the name of the tile that it was copied from, while that still lies at the same address.
  const Variable* variable = variable_at(origin);
  if (!variable || *static_cast<const Word*>(origin) != fields->address) variable = variable_at(origin = self);
  *reserve(1) = variable ? variable->id : -1;
  *reserve(1) = variable ? static_cast<const char*>(origin) - variable->start : 0;
}

void npuviz_on_chip(const npuviz::OnChipFields* fields) { put_fields(npuviz::ON_CHIP, fields); }
void npuviz_mask() {
  put_fields(npuviz::MASK, &npuviz_mask_register);
  note_mask_used();
}

void npuviz_name(const void* object, npuviz::Name* name) {
  if (const Variable* variable = variable_at(object))
    *name = {variable->id, static_cast<const char*>(object) - variable->start};
}

bool npuviz_name_tensor(const void* object, npuviz::TensorName* name) {
  const Variable* variable = variable_at(object);
  if (!variable) return false;
  const Frame* frame = top_frame;
  while (variable < frame->variables || variable >= frame->variables + frame->variable_count) frame = frame->caller;
  // A function's variables are numbered in a row, so the number of its first stands for it.
  *name = {{variable->id, static_cast<const char*>(object) - variable->start},
           variable->id - (variable - frame->variables)};
  return true;
}

void npuviz_begin_call(const char* name, npuviz::Origin origin) {
  if (!call.depth++) call.name = name, call.origin = origin;
}
void npuviz_end_call() { --call.depth; }
void npuviz_act_for(Word caller) { acting_for = caller; }

void npuviz_end() {
  put_leftover_mask(reinterpret_cast<const char*>(records + record_start + 2));
  put_pace(records + record_start + 2);
  if (call.depth) {
    // What one call issues through another is inside it.
    npuviz_number(npuviz::IN_CALL, call.depth > 1 && call.origin == npuviz::CALL ? npuviz::INSIDE_CALL : call.origin);
    put_name(call.name);
  }
  if (launch_peers) {
    npuviz_number(npuviz::FEWER_CORES, launch_peers);
    *reserve(1) = launch_subblocks;
  }
  if (written_as) {
    *reserve(1) = npuviz::WRITTEN_AS;
    put_name(written_as);
  }
  records[record_start] = used - record_start;
  record_start = used;
  ++record_count;
}

const void* npuviz_ask() {
  npuviz_end();
  flush(QUESTION);
  return reply;
}

void npuviz_tile_work() {}
void npuviz_vector_work() {}
void npuviz_cube_work() {}
void npuviz_cross_core_work() {}
void npuviz_manual_work() {}

// Called after a trap: hands over the finished records, and one that says where the program was.
__attribute__((export_name("report_trap"))) void npuviz_report_trap() {
  abandon_record();
  npuviz_begin("trap");
  npuviz_end();
  flush();
}
}
