// What a Matmul object has been told, and the product and the output that follow from that.
#pragma once

#include "../tiling.hpp"
#include "staging.hpp"
#include "types.hpp"

namespace npuviz::matmul {

// A MatmulType, as data.
struct OperandType {
  Element element;
  CubeFormat format;
  LayoutMode layout;
  bool may_transpose, is_shared;
};
template <class Type>
constexpr OperandType operand_type{element_of<typename Type::T>, Type::format, Type::layout, Type::isTrans,
                                   Type::ibShare};

// All of an object's template arguments.
struct Description {
  OperandType a, b, c, bias;
  MatmulApiStaticTiling constants;
  bool has_callbacks;
};

enum Operand { OPERAND_A, OPERAND_B, OPERAND_BIAS };

inline Word product_count = 0;

class Settings {
 public:
  void SetOrgShape(int orgM, int orgN, int orgK) { SetOrgShape(orgM, orgN, orgK, orgK); }
  void SetOrgShape(int orgM, int orgN, int orgKa, int orgKb, int orgKc = 0) {
    tiling_.M = orgM, tiling_.N = orgN, tiling_.Ka = orgKa, tiling_.Kb = orgKb;
    c_cols_ = orgKc;
  }
  void SetSingleShape(int singleM, int singleN, int singleK) { SetTail(singleM, singleN, singleK); }
  void SetTail(int tailM = -1, int tailN = -1, int tailK = -1) {
    if (tailM != -1) tiling_.singleCoreM = tailM;
    if (tailN != -1) tiling_.singleCoreN = tailN;
    if (tailK != -1) tiling_.singleCoreK = tailK;
  }

  void DisableBias() { inputs_[OPERAND_BIAS].is_set = false, bias_use_ = DISABLED; }
  void ClearBias() { DisableBias(); }
  void SetQuantScalar(uint64_t quantScalar) { quant_word_ = quantScalar, scales_ = 0, has_quant_ = true; }
  void SetQuantVector(const AscendC::GlobalTensor<uint64_t>& quantTensor) {
    scales_ = Word(quantTensor.npuviz_pointer), has_quant_ = true;
  }
  // A transMode of 1 rounds ties away from zero, as SetHF32TransMode does.
  void SetHF32(bool enableHF32 = false, int32_t transMode = 0) {
    tf32_rounding_ = !enableHF32 ? 0 : Word(transMode ? pto::RoundMode::CAST_ROUND : pto::RoundMode::CAST_RINT);
  }

 protected:
  explicit Settings(const Description& description) : description_(&description) {}

  const Description& types() const { return *description_; }
  const MatmulConfig& config() const { return description_->constants.cfg; }

  void take_tiling(const TCubeTiling* given) {
    tiling_ = {};
    if (given) read_tiling(&tiling_, given, sizeof tiling_);
    types().constants.npuviz_apply(tiling_);
    c_cols_ = 0;
  }

  void set_input(Operand operand, Word pointer, bool transposes) {
    inputs_[operand] = {.is_set = true, .transposes = transposes, .pointer = pointer};
    if (operand == OPERAND_BIAS) {
      bias_use_ = GIVEN;
      if (!tiling_.isBias && tiling_.baseM) fault("bias without isBias");
      return;
    }
    next_block_ = 0;
    if (transposes && !type_of(operand).may_transpose) fault("undeclared transpose", operand);
  }

  void set_input(Operand operand, const Tensor& tensor, bool transposes) {
    tensor.insist_in_ub();
    set_input(operand, 0, transposes);
    if (npuviz_is_cube()) npuviz_refuse("a `Matmul` that takes an operand from UB and runs on the cube core alone");
    inputs_[operand].staged = {tensor, own_workspace() + RESULT_BYTES};
    stage(operand);
  }

  // Reports what keeps a product from being made, and says whether it can be.
  bool is_sound() const {
    refuse_unmodelled();
    const TCubeTiling& tiling = tiling_;
    if (tiling.baseM <= 0 || tiling.baseN <= 0 || tiling.baseK <= 0)
      return fails("no tiling", tiling.baseM, tiling.baseN, tiling.baseK);
    for (const Operand operand : {OPERAND_A, OPERAND_B})
      if (!inputs_[operand].is_set) return fails("no operand", operand);
    if (tiling.singleCoreM <= 0 || tiling.singleCoreN <= 0 || tiling.singleCoreK <= 0)
      return fails("empty shape", tiling.singleCoreM, tiling.singleCoreN, tiling.singleCoreK);
    const Element element = types().a.element;
    const Word rows = rounded_up(tiling.baseM, FRACTAL), cols = rounded_up(tiling.baseN, FRACTAL);
    const Word depth = rounded_up(tiling.baseK, element.per_block());
    return fits(L0A, element.bytes(rows * depth)) && fits(L0B, element.bytes(depth * cols)) &&
           fits(L0C, 4 * rows * cols) && (!inputs_[OPERAND_BIAS].is_set || fits(BIAS, 4 * cols));
  }

  bool has_conversion() const { return quant_mode() >= 0 || fails("no scales"); }

  // Takes the operands for a new product. A product that `adds` to another seldom wants the bias again.
  Product begin_product(bool adds) {
    for (const Operand operand : {OPERAND_A, OPERAND_B, OPERAND_BIAS}) stage(operand);
    const bool has_bias = inputs_[OPERAND_BIAS].is_set, is_constant = types().constants.isBias != -1;
    if (tiling_.isBias && !has_bias && bias_use_ != DISABLED && !adds && !is_constant)
      fault(bias_use_ == GIVEN ? "bias used up" : "no bias");
    const bool is_ordered = config().iterateOrder != IterateOrder::UNDEF;
    const Word step_ka = larger(tiling_.stepKa, 1), step_kb = larger(tiling_.stepKb, 1);
    return {.a = matrix_of(OPERAND_A),
            .b = matrix_of(OPERAND_B),
            .bias = {types().bias.element, inputs_[OPERAND_BIAS].pointer},
            .has_bias = has_bias && config().enableSetBias,
            .m = tiling_.singleCoreM, .n = tiling_.singleCoreN, .k = tiling_.singleCoreK,
            .base_m = tiling_.baseM, .base_n = tiling_.baseN, .base_k = tiling_.baseK,
            .step_ka = step_ka, .step_kb = step_kb,
            .a_slabs = tiling_.depthA1 >= 2 * step_ka ? 2 : 1,
            .b_slabs = tiling_.depthB1 >= 2 * step_kb ? 2 : 1,
            .operand_buffers = tiling_.dbL0A == 2 && tiling_.dbL0B == 2 ? 2 : 1,
            .c_buffers = tiling_.dbL0C == 2 ? 2 : 1,
            .goes_along_n = is_ordered ? config().iterateOrder == IterateOrder::ORDER_N : tiling_.iterateOrder == 1,
            .splits_k = config().isPartialOutput,
            .tf32_rounding = tf32_rounding_,
            .loads_long_rows = config().intrinsicsCheck,
            .serial = new_serial()};
  }

  static Word new_serial() { return 2 * ++product_count + npuviz_subblock_quietly(); }

  Output output_to(Word pointer, Word atomic, bool is_sequential) const {
    const Element element = types().c.element;
    const Word row_unit = types().c.format == CubeFormat::ND_ALIGN ? element.per_block() : 1;
    Matrix c{{element, pointer}, rounded_up(c_cols_ ? c_cols_ : tiling_.N, row_unit)};
    if (types().c.format == CubeFormat::NZ) {
      const bool splits = config().isEnableChannelSplit;
      c.nz_width = splits ? FRACTAL / 2 : element.bits == 8 ? 2 * FRACTAL : FRACTAL;
      c.pitch = rounded_up(tiling_.M, splits ? FRACTAL : 1);
    }
    if (atomic > ATOMIC_MIN) fault("atomic", atomic);
    const Word mode = quant_mode();
    const bool has_scales = mode == VDEQF16 || mode == VREQ8 || mode == VQF322B8_PRE;
    return {c, is_sequential, row_unit, atomic > ATOMIC_MIN ? 0 : atomic, mode, quant_word_, has_scales ? scales_ : 0};
  }

  // Where the oldest of the operands from UB lies in the ring.
  Word oldest_staged() const {
    Word oldest = ring_position;
    for (const Input& input : inputs_)
      if (input.is_set && input.staged.ring) oldest = smaller(oldest, input.staged.position);
    return oldest;
  }

  // A vector core's request carries the bias once, and the next is without it.
  void use_up_bias() { inputs_[OPERAND_BIAS].is_set = false; }

  TCubeTiling tiling_;   // as the calls since have changed it
  Word next_block_ = 0;  // for Iterate

 private:
  struct Input {
    bool is_set = false, transposes = false;
    Word pointer = 0;
    StagedOperand staged;
  };

  template <typename... Numbers>
  static bool fails(const char* kind, Numbers... numbers) {
    fault(kind, numbers...);
    return false;
  }
  static bool fits(Memory memory, Word size_bytes) {
    const Word room_bytes = npuviz_pipe_pool(memory)->end;
    return size_bytes <= room_bytes || fails("no room", memory, size_bytes, room_bytes);
  }

  const OperandType& type_of(Operand operand) const { return operand == OPERAND_A ? types().a : types().b; }

  Matrix matrix_of(Operand operand) const {
    const Input& input = inputs_[operand];
    const Element element = type_of(operand).element;
    const Word rows = operand == OPERAND_A ? tiling_.M : tiling_.Kb, cols = operand == OPERAND_A ? tiling_.Ka : tiling_.N;
    if (type_of(operand).format != CubeFormat::NZ)
      return {{element, input.pointer}, input.transposes ? rows : cols, 0, input.transposes};
    const Word stored_rows = rounded_up(input.transposes ? cols : rows, FRACTAL);
    return {{element, input.pointer}, stored_rows, element.per_block(), input.transposes};
  }

  // Copies as much of an operand in UB as the present shape needs, unless that has been done.
  void stage(Operand operand) {
    Input& input = inputs_[operand];
    if (!input.is_set || !input.staged.ring) return;
    const Word rows = operand == OPERAND_A ? tiling_.singleCoreM : tiling_.singleCoreK;
    const Word cols = operand == OPERAND_A ? tiling_.singleCoreK : tiling_.singleCoreN;
    Word elements = cols;
    if (types().a.layout != LayoutMode::NONE) elements = input.staged.source.size();
    else if (operand != OPERAND_BIAS)
      elements = input.transposes ? matrix_of(operand).extent(cols, rows) : matrix_of(operand).extent(rows, cols);
    if (input.staged.source.element.bytes(elements) > input.staged.size_bytes) input.staged.copy(elements);
    input.pointer = input.staged.pointer();
  }

  // Gives -1 where the types need scales and none have been given.
  Word quant_mode() const {
    const Element c = types().c.element;
    const bool sums_integers = types().a.element.is_integer();
    if (c.bits == 32) return NoQuant;
    if (!sums_integers && c.bits == 16) return c.name[0] == 'b' ? F322BF16 : F322F16;
    if (!has_quant_) return -1;
    if (!sums_integers) return scales_ ? VQF322B8_PRE : QF322B8_PRE;
    if (c.bits == 16) return scales_ ? VDEQF16 : DEQF16;
    return scales_ ? VREQ8 : REQ8;
  }

  void refuse_unmodelled() const {
    using enum CubeFormat;
    if (types().has_callbacks) npuviz_refuse("a `Matmul` with a `MatmulCallBackFunc`");
    if (config().intraBlockPartSum) npuviz_refuse("a `Matmul` with `intraBlockPartSum`");
    if (config().enableRelu) npuviz_refuse("a `Matmul` with `enableRelu`, which A2A3 lacks");
    if (types().a.element.bits != types().b.element.bits) npuviz_refuse("a `Matmul` whose A and B differ in width");
    for (const CubeFormat format : {types().a.format, types().b.format, types().c.format})
      if (format != ND && format != NZ && format != ND_ALIGN && format != VECTOR)
        npuviz_refuse("a `Matmul` with a `CubeFormat` other than ND, NZ, ND_ALIGN and VECTOR");
  }

  const Description* description_;
  Input inputs_[3];
  enum { NEVER_GIVEN, GIVEN, DISABLED } bias_use_ = NEVER_GIVEN;
  Word c_cols_ = 0, quant_word_ = 0, scales_ = 0, tf32_rounding_ = 0;
  bool has_quant_ = false;
};

}  // namespace npuviz::matmul
