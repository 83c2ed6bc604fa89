// Containers for the loops that native.py compiles. They are built with no C++ library, which would take a minute.
#pragma once

using Word = long long;

#define EXPORT extern "C" __attribute__((visibility("default"))) Word

extern "C" {
void* realloc(void*, __SIZE_TYPE__);
void* calloc(__SIZE_TYPE__, __SIZE_TYPE__);
void free(void*);
}

template <typename T>
T larger(T a, T b) {
  return a < b ? b : a;
}

// All zeros is an empty one, and its items start as zeros. Nothing frees it but `release`.
// Growth can fail, so a loop calls `reserve` where it can still give up, and `push` takes the room for granted.
template <typename T>
struct List {
  T* items;
  Word count, capacity;

  T& operator[](Word at) const { return items[at]; }
  T* begin() const { return items; }
  T* end() const { return items + count; }

  bool reserve(Word more) {
    if (count + more <= capacity) return true;
    const Word wanted = larger(count + more, 2 * capacity);
    void* moved = realloc(items, wanted * sizeof(T));
    if (!moved) return false;
    items = static_cast<T*>(moved);
    capacity = wanted;
    return true;
  }
  bool grow_to(Word size) {
    if (size <= count) return true;
    if (!reserve(size - count)) return false;
    __builtin_memset(items + count, 0, (size - count) * sizeof(T));
    count = size;
    return true;
  }
  void push(const T& item) { items[count++] = item; }
  bool append(const T* more, Word size) {
    if (!reserve(size)) return false;
    for (Word i = 0; i < size; ++i) push(more[i]);
    return true;
  }
  void release() {
    free(items);
    *this = {};
  }
};

// The least comes first, by T's `<`.
template <typename T>
struct Heap : List<T> {
  void push(const T& item) {
    Word at = this->count++;
    for (; at && item < this->items[(at - 1) / 2]; at = (at - 1) / 2) this->items[at] = this->items[(at - 1) / 2];
    this->items[at] = item;
  }
  T pop() {
    T* const items = this->items;
    const T least = items[0], last = items[--this->count];
    Word at = 0;
    for (Word child = 1; child < this->count; at = child, child = 2 * at + 1) {
      if (child + 1 < this->count && items[child + 1] < items[child]) ++child;
      if (!(items[child] < last)) break;
      items[at] = items[child];
    }
    items[at] = last;
    return least;
  }
};

// A first-in, first-out queue, whose items lie in a Pool.
struct Queue {
  Word first, last, count;
};

template <typename T>
struct Pool {
  struct Node {
    T item;
    Word next;
  };
  List<Node> nodes;
  Queue unused;

  bool reserve(Word more) { return nodes.reserve(more - unused.count); }
  T& front(const Queue& queue) const { return nodes[queue.first].item; }
  void push(Queue& queue, const T& item) {
    const Word node = unused.count ? unlink(unused) : nodes.count++;
    nodes[node].item = item;
    link(queue, node);
  }
  T pop(Queue& queue) {
    const Word node = unlink(queue);
    link(unused, node);
    return nodes[node].item;
  }
  template <typename Visit>
  void each(const Queue& queue, Visit visit) const {
    for (Word node = queue.first, left = queue.count; left--; node = nodes[node].next) visit(nodes[node].item);
  }

 private:
  Word unlink(Queue& queue) {
    const Word node = queue.first;
    queue.first = nodes[node].next;
    --queue.count;
    return node;
  }
  void link(Queue& queue, Word node) {
    (queue.count++ ? nodes[queue.last].next : queue.first) = node;
    queue.last = node;
  }
};
