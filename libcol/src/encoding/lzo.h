/* An LZO1X decoder of our own, because liblzo2 is GPL and query engines link this library. */
#pragma once

#include "base/base.h"

/* False if the input is damaged or needs more than `capacity` bytes. */
COL_NODISCARD bool lzo_decompress(const uint8_t *in, size_t size, uint8_t *out, size_t capacity,
                                  size_t *out_size);
