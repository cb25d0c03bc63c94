#include "kernel/checksum.h"

#include "base/hash.h"

KERNEL_TABLE(checksum_kernels) = {hash_bytes};
