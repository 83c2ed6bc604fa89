"""The ways in which chips differ in running one instruction. docs/model.md gives the sources."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Rules:
    """A chip's file gives those that differ from the defaults."""

    # How the vector unit works

    # It has no registers, so PTO keeps partial results in UB, in tmp or in an operand, with barriers between stages.
    vector_stages_in_ub: bool = False
    # It cannot reach single elements, so pipe S fetches or computes them inside an instruction while V waits.
    vector_needs_scalar_help: bool = False
    # It copies from 32-byte boundaries only, and TMOV copies whole blocks.
    vector_copies_blocks: bool = False
    # It can copy an ND tile into an NZ or ZN one, which it packs to the valid rows.
    vector_packs_fractals: bool = False
    # It loads and stores global memory itself for MGATHER and MSCATTER, and takes a table to be packed rows.
    vector_reaches_gm: bool = False
    # It has an instruction that spreads each of several consecutive values over a block, which TROWEXPAND may use.
    vector_broadcasts_blocks: bool = False
    # TMOV from a Vec tile takes a destination of another shape.
    vector_move_changes_shape: bool = False
    # TFILLPAD leaves the rest of each row's last block as TLOAD padded it, if both tiles have one PadValue.
    fill_trusts_load_padding: bool = False
    # These instructions do nothing at all unless their tiles' valid regions are equal.
    skipped_unless_regions_match: frozenset[str] = frozenset()

    # What the vector unit computes

    # Its comparisons are for floats: it tests int32_t only for equality, and takes 16-bit integers for halves.
    compares_only_floats: bool = False
    # A conversion to a 16-bit float can clamp to the largest finite value.
    saturates_16_bit_floats: bool = False
    # A conversion to an integer that clamps by default can be made to wrap only with a tmp tile.
    wrapping_needs_tmp: bool = False
    # The reciprocal square root is one operation, rounded once. TRSQRT uses it when given no tmp tile.
    has_reciprocal_root: bool = False
    # TAXPY rounds only the sum, and not the product.
    fuses_multiply_add: bool = False
    # TCI on V descends by counting up and negating, so it starts from -start.
    descends_by_negating: bool = False
    # A column reduction first combines the rows after the first in pairs.
    reduces_rows_in_pairs: bool = False
    # In a sum by a tree, a row that is left over is added to the first pair, and not to the last.
    odd_row_joins_first_pair: bool = False
    # TGATHER by comparison takes elements, halves apart, as unsigned integers. Otherwise it converts the thresholds.
    search_compares_unsigned: bool = False
    # TGATHER by comparison numbers each row as whole registers of 64 elements, and counts its finds in bytes.
    search_counts_in_registers: bool = False

    # Loads and stores

    # A transfer is given the gap between its bursts, not their pitch, so a wrong length shifts every later burst.
    bursts_take_gaps: bool = False
    # PTO asserts that a tensor has the shape of the valid region for a load, and not only for a store.
    loads_assert_shape: bool = False
    # The most bursts in one transfer.
    max_bursts: int | None = None
    # Plain transfers of L1 move whole blocks, with no PadValue. A single line is loaded as if it were converted.
    l1_transfers_blocks: bool = False
    # A load that converts layouts takes the length of a line from the tile, not from the tensor.
    converting_load_follows_tile: bool = False
    # The width of the field that holds such a load's pitch in elements, if a kernel can overflow it.
    converting_load_pitch_bits: int | None = None
    # TSTORE_FP starts with a barrier on FIX.
    scaled_store_has_barrier: bool = False

    # The cube unit and its buffers

    # The layout in which the cube reads L0A.
    left_layout: str = "NZ"
    # How many of a float's low bits TF32 mode rounds away.
    tf32_dropped_bits: int = 13
    # TEXTRACT to Left can transpose 8-bit elements into a whole tile. Other moves of them always make it compact.
    extract_transposes_whole_byte_tiles: bool = False
    # A move to Bias or Scaling takes its length from the source, not from the destination.
    row_move_follows_source: bool = False
    # TIMG2COL takes its result's stride and first row from SET_IMG2COL_RPT.
    img2col_takes_stride: bool = False
    # Register sets A and B share one padding register and one repeat register.
    img2col_shares_registers: bool = False
    # Most moves to Left, and transposing ones to Right, use TIMG2COL's hardware and undo SETFMATRIX.
    l0_moves_use_img2col: bool = False

    # The rate of the counter by which the AICPU times its wait for PyPTO's start flag.
    aicpu_timer_mhz: int = 1000
