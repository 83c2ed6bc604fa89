// Shared by the parts of the runtime that model Ascend C's TPipe, queues and events.
#pragma once

#include "../include/npuviz/queues.hpp"
#include "runtime.hpp"

using npuviz::Pool;
using npuviz::Queue;
using npuviz::Route;
using npuviz::Slot;

constexpr Word NO_EVENT = -1;

void release_all_events();
void forget_pipe();  // as a new launch does

// Waits for the flag that a slot's last `FreeTensor` set, if nothing has yet.
void wait_until_free(Slot& slot);
void put_slot(const Slot& slot, const char* dtype);

// A misuse is a record for misuse.py: its kind, the user's object if there is one, and then operands of its own.
void begin_fault(const char* kind, const void* owner);
// Adds a slot, and the site of the call that left it in its state.
void put_slot_and_site(const Slot& slot);
void put_holders_of(Route route);
// Ends the record and the core's program, for a misuse that the device cannot get past.
[[noreturn]] void halt();
