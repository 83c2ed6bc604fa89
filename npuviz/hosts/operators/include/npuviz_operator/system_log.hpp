// The calls under the logging macros that some projects define for themselves.
#pragma once

#include <cstdio>

enum { DLOG_DEBUG, DLOG_INFO, DLOG_WARN, DLOG_ERROR, DLOG_EVENT = 0x10 };
enum { DLOG_TYPE_DEBUG };
constexpr int OP = 63;  // the module that operators log as

// Some projects define these too, so ours, in ../../driver/main.cpp, are weak.
extern "C" int AlogCheckDebugLevel(int module, int level);
extern "C" int CheckLogLevel(int module, int level);
#define AlogRecord(module, type, level, ...) (std::fprintf(stderr, __VA_ARGS__), std::fputc('\n', stderr))
// A report repeats what has been logged.
#define REPORT_INNER_ERR_MSG(...) ((void)0)
#define REPORT_INNER_ERROR(...) ((void)0)
#define REPORT_CALL_ERROR(...) ((void)0)
