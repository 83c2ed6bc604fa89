// Sorting. A sorted list has 8 bytes for each element: its score, and its index in the last four.
#pragma once

#include "constants.hpp"
#include "forms.hpp"

namespace AscendC {

struct MrgSort4Info {
  MrgSort4Info() {}
  MrgSort4Info(const uint16_t lengths[], bool stops, uint16_t validBits, int64_t repeats)
      : elementLengths{lengths[0], lengths[1], lengths[2], lengths[3]},
        ifExhaustedSuspension(stops), validBit(validBits), repeatTimes(repeats) {}

  uint16_t elementLengths[MRG_SORT_ELEMENT_LEN] = {};
  bool ifExhaustedSuspension = false;
  uint16_t validBit = 0;
  int32_t repeatTimes = 1;
};

template <typename T>
struct MrgSortSrcList {
  MrgSortSrcList() {}
  MrgSortSrcList(const LocalTensor<T>& first, const LocalTensor<T>& second, const LocalTensor<T>& third,
                 const LocalTensor<T>& fourth)
      : src1(first[0]), src2(second[0]), src3(third[0]), src4(fourth[0]) {}

  LocalTensor<T> src1, src2, src3, src4;
};

template <typename T>
void Sort32(const LocalTensor<T>& dst, const LocalTensor<T>& src0, const LocalTensor<uint32_t>& src1,
            int64_t repeatTime) {
  const npuviz::Calling as("Sort32");
  vbitsort(dst, src0, src1, repeatTime);
}

// A list that is not valid may have no tensor.
template <typename T>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& src, const MrgSort4Info& params) {
  const npuviz::Calling as("MrgSort");
  const npuviz::InUbList<4> lists{src.src1, src.src2, params.validBit & 4 ? src.src3 : src.src1,
                                  params.validBit & 8 ? src.src4 : src.src1};
  const uint16_t* lengths = params.elementLengths;
  npuviz::issue("vmrgsort4", npuviz::InUb(dst), lists, lengths[0], lengths[1], lengths[2], lengths[3],
                params.repeatTimes, params.validBit, params.ifExhaustedSuspension);
}

template <typename T, bool isExhaustedSuspension = false>
void MrgSort(const LocalTensor<T>& dst, const MrgSortSrcList<T>& sortList, const uint16_t elementCountList[4],
             uint32_t sortedNum[4], uint16_t validBit, int64_t repeatTime) {
  MrgSort(dst, sortList, MrgSort4Info(elementCountList, isExhaustedSuspension, validBit, repeatTime));
  if (!isExhaustedSuspension) return;
  const npuviz::Calling as("MrgSort");
  npuviz::hand_over(HardEvent::V_S);
  const uint64_t counts = get_vms4_sr();
  for (int i = 0; i < 4; ++i) sortedNum[i] = uint16_t(counts >> 16 * i);
}

inline void GetMrgSortResult(uint16_t& mrgSortList1, uint16_t& mrgSortList2, uint16_t& mrgSortList3,
                             uint16_t& mrgSortList4) {
  const npuviz::Calling as("GetMrgSortResult");
  const uint64_t counts = get_vms4_sr();
  mrgSortList1 = counts, mrgSortList2 = counts >> 16, mrgSortList3 = counts >> 32, mrgSortList4 = counts >> 48;
}

}  // namespace AscendC
