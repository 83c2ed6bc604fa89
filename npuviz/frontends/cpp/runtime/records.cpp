// Collects records and hands them to the engine in batches, because each crossing is slow.
#include "runtime.hpp"

Word record_count;
Reply reply;
bool last_read_is_unknown;

namespace {

constexpr Word CAPACITY = 16384, LONGEST_RECORD = 4096, MAX_ROWS = 4096, SPARE_WORDS = 256, HEAD_WORDS = 2;
constexpr Size TABLE_BITS = 13;

// A batch is the distinct bodies, a row for each record, and the number of rows. records.py reads it.
struct Row {
  Word body, offset, value;
};
Word bodies[CAPACITY + SPARE_WORDS + 3 * (MAX_ROWS + 1) + 1];  // each after its length and its first row
Row rows[MAX_ROWS + 1];
Word used, record_start, row_count, body_count;
struct {
  unsigned short after_start, number;
} known[1 << TABLE_BITS];  // the bodies, by their hash

Word offset;
bool has_tensor, is_element, has_trapped;
bool has_late_bytes;  // part of the body is written after the record ends
Word place_of_flush;
Size tile_address;
Word tile_elements;  // of the last tile that was put; 0 if the scalar unit cannot reach it
const char* written_as;
Word acting_for = -1;
// The outermost call of Ascend C's that the program is in.
struct {
  const char* name;
  Word origin, depth;
} call;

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

Word new_body() {
  bodies[record_start] = used - record_start;
  bodies[record_start + 1] = row_count;
  return body_count++;
}

// Gives the number of the body that has just been written. It is kept only if the batch has none like it.
Word number_of_body() {
  const Word *body = bodies + record_start, length = used - record_start;
  Size hash = 0;
  for (Word i = HEAD_WORDS; i < length; ++i) hash = (hash + body[i]) * 0x9E3779B97F4A7C15 + (hash >> 32);
  Size slot = hash * 0x9E3779B97F4A7C15 >> (64 - TABLE_BITS);
  for (; known[slot].after_start; slot = (slot + 1) % (1 << TABLE_BITS)) {
    const Word* other = bodies + known[slot].after_start - 1;
    Word same = other[0] == length ? HEAD_WORDS : 0;
    while (same && same < length && other[same] == body[same]) ++same;
    if (same == length) return used = record_start, known[slot].number;
  }
  known[slot] = {static_cast<unsigned short>(record_start + 1), static_cast<unsigned short>(body_count)};
  return new_body();
}

Size sealed_batch() {
  __builtin_memcpy(bodies + used, rows, row_count * sizeof(Row));
  bodies[used + 3 * row_count] = row_count;
  return (used + 3 * row_count + 1) * 8;
}

// A loop's batches end at one line, so that guest.py can see when it has come back to the same state.
bool should_flush() {
  if (has_trapped) return false;
  if (used > CAPACITY - LONGEST_RECORD || row_count == MAX_ROWS) return true;
  return row_count >= MAX_ROWS / 2 && top_frame && top_frame->place == place_of_flush;
}

}  // namespace

Word* reserve(Word words) {
  used += words;
  return bodies + used - words;
}

void abandon_record() { used = record_start; }

void flush(Purpose purpose) {
  finish_store();
  if (purpose == RECORDS) drop_windows(0, -1);  // a loop that polls must come to ask
  const Size size_bytes = sealed_batch();
  used = record_start = row_count = body_count = 0;
  place_of_flush = top_frame ? top_frame->place : 0;
  __builtin_memset(known, 0, sizeof known);
  const int outcome = exchange(bodies, size_bytes, &reply, purpose);
  if (outcome == MUST_STOP) __builtin_trap();
  if (purpose == QUESTION) last_read_is_unknown = outcome == UNKNOWN_REPLY;
}

Size last_batch() { return reinterpret_cast<Size>(bodies) << 32 | sealed_batch(); }

void* reserve_late_bytes(Size size_bytes) {
  has_late_bytes = true;
  npuviz_number(npuviz::BYTES, size_bytes);
  const Word words = (size_bytes + 7) / 8;
  Word* bytes = reserve(words);
  bytes[words - 1] = 0;
  return bytes;
}

void begin_element(const char* name) {
  npuviz_begin(name);
  is_element = true;
}

Word* end_with_element(Word offset_bytes) {
  offset = offset_bytes;
  npuviz_end();
  return &rows[row_count - 1].value;
}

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
  if (should_flush()) flush();
  record_start = used;
  reserve(HEAD_WORDS);
  offset = 0;
  has_tensor = is_element = has_late_bytes = false;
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
  const Size array = array_of(put->pointer);
  drop_windows(array, array + 1);
  if (has_tensor) return;
  has_tensor = true;
  offset = put->pointer - array;
  put->pointer = array;
}

void npuviz_tile(const npuviz::TileFields* fields, const void* self, const void* origin) {
  const Word address = place(fields->address);
  note_tile_for_mask(fields);
  constexpr Word VEC = 0;
  tile_address = address;
  tile_elements = fields->type == VEC && Size(address) < LOWEST_OWN_ADDRESS ? fields->rows * fields->cols : 0;
  if (tile_elements && !is_element) drop_windows(address, address + tile_elements);
  put_fields(npuviz::TILE, fields)->address = address;
  // A copy goes by the name of the tile that it was copied from, while that still lies at the same address.
  const Variable* variable = variable_at(origin);
  if (!variable || *static_cast<const Word*>(origin) != fields->address) variable = variable_at(origin = self);
  *reserve(1) = variable ? variable->id : -1;
  *reserve(1) = variable ? static_cast<const char*>(origin) - variable->start : 0;
}

void npuviz_begin_element(const char* name) { begin_element(name); }

// An element that lies outside its tile has a body of its own, for the checks to find.
const void* npuviz_get_element(Word index, Size size_bytes) {
  const bool is_inside = index < tile_elements && size_bytes <= MAX_ELEMENT_BYTES;
  npuviz_number(npuviz::UNSIGNED, is_inside ? 0 : index);
  return is_inside ? end_with_read(tile_address, index * size_bytes, size_bytes) : npuviz_ask();
}

void* npuviz_set_element(Word index, Size size_bytes) {
  const bool is_inside = index < tile_elements;
  npuviz_number(npuviz::UNSIGNED, is_inside ? 0 : index);
  npuviz_number(npuviz::UNSIGNED, 0);
  if (is_inside) return end_with_write(tile_address, index * size_bytes, size_bytes);
  drop_windows(0, LOWEST_OWN_ADDRESS);
  return end_with_element(0);
}

void npuviz_on_chip(const npuviz::OnChipFields* fields) {
  put_fields(npuviz::ON_CHIP, fields);
  const npuviz::Buffer& buffer = fields->buffer;
  if (is_element || buffer.memory != npuviz::UB) return;
  if (buffer.size_bytes < 0) drop_windows(fields->address, LOWEST_OWN_ADDRESS);
  else drop_windows(buffer.start, buffer.start + buffer.size_bytes);
}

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
  put_leftover_mask(reinterpret_cast<const char*>(bodies + record_start + HEAD_WORDS));
  put_pace(bodies + record_start + HEAD_WORDS);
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
  if (!is_element) drop_passing_windows();
  const Word body = has_late_bytes ? new_body() : number_of_body();
  rows[row_count++] = {body, offset};
  record_start = used;
  record_count += watching;
}

const void* npuviz_ask() {
  npuviz_end();
  flush(QUESTION);
  return &reply;
}

void npuviz_tile_work() {}
void npuviz_vector_work() {}
void npuviz_cube_work() {}
void npuviz_cross_core_work() {}
void npuviz_manual_work() {}

// Called after a trap: hands over the finished records, and one that says where the program was.
__attribute__((export_name("report_trap"))) void npuviz_report_trap() {
  has_trapped = true;
  abandon_record();
  npuviz_begin("trap");
  npuviz_end();
  flush();
}
}
