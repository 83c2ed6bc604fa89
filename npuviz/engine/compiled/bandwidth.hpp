// The twin of engine/bandwidth.py, which explains it. The arithmetic is in the same order, so the times are the same.
#pragma once

#include "native.hpp"

struct Pipe;

// When the instruction at the head of a pipe completes.
struct Ending {
  Word time, order;
  Pipe* pipe;
  bool operator<(const Ending& other) const { return time != other.time ? time < other.time : order < other.order; }
};

constexpr double NEVER = __builtin_inf();

struct Channel {
  struct Transfer {
    double served;
    Ending earliest;
    bool operator<(const Transfer& other) const {
      return served != other.served ? served < other.served : earliest.order < other.earliest.order;
    }
  };
  Heap<Transfer> transfers;
  double rate, served, time, due;

  void join(Word now, Word size_bytes, Ending earliest) {
    if (now > time) {
      if (transfers.count) served += (now - time) * rate / transfers.count;
      time = now;
    }
    transfers.push({served + size_bytes, earliest});
    find_due();
  }
  Ending leave() {
    auto [reached, ending] = transfers.pop();
    served = reached;
    time = due;
    find_due();
    if (ending.time < time) ending.time = Word(time) + (Word(time) < time);
    return ending;
  }
  void find_due() { due = transfers.count ? time + (transfers[0].served - served) * transfers.count / rate : NEVER; }
};

// The transfers that the cache holds, in a hash table and in a ring by their last use. Entry 0 closes the ring.
struct Cache {
  struct Entry {
    Word array, address, size_bytes;
    int same_hash, older, newer;
  };
  List<Entry> entries;
  List<int> buckets;
  int unused;
  Word room_bytes;

  bool reserve(Word more) {
    if (!entries.grow_to(1) || !entries.reserve(more)) return false;
    if (entries.count + more <= buckets.count) return true;
    const Word size = 4 * (entries.count + more);
    if (!buckets.reserve(size - buckets.count)) return false;
    buckets.count = 0;
    buckets.grow_to(size);
    for (int at = entries[0].newer; at; at = entries[at].newer) file(at);
    return true;
  }

  bool hits(Word array, Word address, Word size_bytes, bool is_read) {
    for (int at = bucket(array, address); at; at = entries[at].same_hash)
      if (entries[at].array == array && entries[at].address == address) {
        leave_ring(at);
        join_ring(at);
        return true;
      }
    const int at = unused ? unused : entries.count++;
    if (unused) unused = entries[at].same_hash;
    entries[at] = {array, address, size_bytes};
    file(at);
    join_ring(at);
    room_bytes -= size_bytes;
    const bool fits = room_bytes >= 0;
    while (room_bytes < 0) drop(entries[0].newer);
    return fits && !is_read;
  }

 private:
  int& bucket(Word array, Word address) {
    const unsigned long long hash = (address + array * 0x10000000001ULL) * 0x9E3779B97F4A7C15ULL >> 32;
    return buckets[hash * buckets.count >> 32];
  }
  void file(int at) {
    int& first = bucket(entries[at].array, entries[at].address);
    entries[at].same_hash = first;
    first = at;
  }
  void leave_ring(int at) {
    entries[entries[at].older].newer = entries[at].newer;
    entries[entries[at].newer].older = entries[at].older;
  }
  void join_ring(int at) {
    entries[at].older = entries[0].older;
    entries[at].newer = 0;
    entries[0].older = entries[entries[0].older].newer = at;
  }
  void drop(int at) {
    int* link = &bucket(entries[at].array, entries[at].address);
    while (*link != at) link = &entries[*link].same_hash;
    *link = entries[at].same_hash;
    leave_ring(at);
    room_bytes += entries[at].size_bytes;
    entries[at].same_hash = unused;
    unused = at;
  }
};

struct SharedBandwidth {
  Channel from_memory, from_cache;
  Cache cache;
  bool always_hits;

  bool reserve(Word more) {
    return from_memory.transfers.reserve(more) && from_cache.transfers.reserve(more) &&
           (always_hits || cache.reserve(more));
  }
  void settle(Heap<Ending>& endings) {
    for (;;) {
      Channel& next = from_memory.due < from_cache.due ? from_memory : from_cache;
      if (endings.count ? next.due > endings[0].time : next.due == NEVER) return;
      endings.push(next.leave());
    }
  }
  void release() {
    from_memory.transfers.release();
    from_cache.transfers.release();
    cache.entries.release();
    cache.buckets.release();
  }
};
