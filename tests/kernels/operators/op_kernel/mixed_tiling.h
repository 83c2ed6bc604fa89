#include <cstdint>

struct Seen {
    int64_t count, lasts[3];
    float weight;
    bool flag;
};

struct MixedTiling {
    uint32_t cores, parts, hasBias, length, overrun;
    Seen seen;
};
