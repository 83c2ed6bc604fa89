// The calls under the logging macros that some projects define for themselves.
#pragma once

#include <cstdio>

enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_EVENT = 0x10 };
enum { DLOG_TYPE_DEBUG };
constexpr int OP = 63;  // the module that operators log as

inline int AlogCheckDebugLevel(int, int level) { return level == DLOG_WARN || level == DLOG_ERROR; }
#define CheckLogLevel AlogCheckDebugLevel
#define AlogRecord(module, type, level, ...) (std::fprintf(stderr, __VA_ARGS__), std::fputc('\n', stderr))
// A report repeats what has been logged.
#define REPORT_INNER_ERR_MSG(...) ((void)0)
#define REPORT_INNER_ERROR(...) ((void)0)
#define REPORT_CALL_ERROR(...) ((void)0)
