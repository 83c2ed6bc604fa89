// What every sort of tile has: an address, and a way into a record.
#pragma once

#include "enums.hpp"
#include "record.hpp"

namespace npuviz {

// `Derived` gives the rest of its fields by `npuviz_fields()`.
template <typename Derived, pto::TileType Type, typename Element, int Elements>
struct Placed {
  Placed() = default;
  Placed(const Placed&) = default;
  // PTO leaves a new tile's address uninitialised, and its compiler drops the copy of one. Kernels rely on that.
  Placed& operator=(const Placed& other) {
    if (other.npuviz_address() != NO_ADDRESS) {
      data_ = other.data_;
      origin_ = other.origin_;
    }
    return *this;
  }

  Element*& data() {
    if constexpr (Type == pto::TileType::Vec) npuviz_allow_ub_pointers();
    return data_;
  }
  Element* const& data() const { return const_cast<Placed*>(this)->data(); }

  Word npuviz_address() const { return reinterpret_cast<Word>(data_); }
  void npuviz_assign(Word address, bool is_view = false) {
    data_ = reinterpret_cast<Element*>(address);
    origin_ = this;
    npuviz_begin("TASSIGN");
    describe();
    npuviz_number(SIGNED, is_view);
    npuviz_end();
  }
  void npuviz_put() const {
    npuviz_tile_work();
    if constexpr (Type == pto::TileType::Vec) npuviz_vector_work();
    else npuviz_cube_work();
    describe();
  }

 private:
  void describe() const {
    TileFields fields = static_cast<const Derived*>(this)->npuviz_fields();
    fields.address = reinterpret_cast<Word>(data_);
    npuviz_tile(&fields, this, origin_);
  }

  // First: the runtime reads it.
  Element* data_ = reinterpret_cast<Element*>(npuviz_new_tile(Word(Type), Elements * sizeof(Element)));
  const void* origin_ = nullptr;
};

}  // namespace npuviz
