// Lets a step go by the name of the call that the kernel wrote, whatever our headers issue for it.
#pragma once

#include "../npuviz/builtins.hpp"

namespace npuviz {

// Each function of Ascend C that issues anything begins with one of these. The outermost names the steps.
struct Calling {
  explicit Calling(const char* name, Origin origin = CALL) { npuviz_begin_call(name, origin); }
  ~Calling() { npuviz_end_call(); }
};

// For a call whose flags and barriers are its own business, so that no finding asks the user to change them.
struct CallingWithSync : Calling {
  explicit CallingWithSync(const char* name) : Calling(name, INSIDE_CALL) {}
};

// For a high-level call whose inner steps are npuviz's and not the vendor's. They are labelled so.
struct CallingOurOwn : Calling {
  explicit CallingOurOwn(const char* name) : Calling(name, OUR_OWN) {}
};

}  // namespace npuviz
