// What the scheduler and the copier share with Python.
#pragma once

#include "native.hpp"

// One instruction of a program: a template, and what sets it apart from the template's other uses. See isa/rows.py.
struct Item {
  Word number, shift, value;
  Word is_guess;  // a read that the program did not wait for; `value` is what it took the bytes to be
};

// A step. ROW in loop.py has the same fields.
struct Row {
  Word core, issued, start, end, setter;
  Item item;
};
