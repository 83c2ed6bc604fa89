// The qualifiers that code written for PyPTO's runtime expects.
#pragma once

#ifndef INLINE
#define INLINE inline
#endif
#ifndef __always_inline
#define __always_inline inline
#endif
