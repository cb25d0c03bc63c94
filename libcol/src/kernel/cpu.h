/* Choosing kernels for the CPU at hand.
 *
 * Every .c file in this folder but cpu.c is compiled once per target. It fills one table of
 * function pointers, named by KERNEL_TABLE; its header declares the tables with KERNEL_FAMILY.
 * Intrinsics sit under `#ifdef __AVX2__`, beside the plain loop that is their reference. */
#pragma once

#include "base/base.h"

typedef enum { CPU_BASELINE, CPU_AVX2, CPU_AVX512 } col_cpu;

/* The best target that this CPU runs, capped by the environment variable COL_CPU. It reads the
 * environment, so a handle picks its tables once, when it opens. */
col_cpu cpu_best(void);

#define KERNEL_PASTE(family, target) family##_##target
#define KERNEL_EXPAND(family, target) KERNEL_PASTE(family, target)
#define KERNEL_TABLE(family) const col_##family KERNEL_EXPAND(family, COL_TARGET)

/* Declares `const col_<family> *<family>(col_cpu)`. */
#ifdef __x86_64__
#define KERNEL_FAMILY(family)                                                                      \
    extern const col_##family family##_baseline, family##_avx2, family##_avx512;                   \
    static inline const col_##family *family(col_cpu cpu) {                                        \
        if (cpu == CPU_BASELINE) return &family##_baseline;                                        \
        return cpu == CPU_AVX2 ? &family##_avx2 : &family##_avx512;                                \
    }
#else
#define KERNEL_FAMILY(family)                                                                      \
    extern const col_##family family##_baseline;                                                   \
    static inline const col_##family *family(col_cpu cpu) {                                        \
        (void)cpu;                                                                                 \
        return &family##_baseline;                                                                 \
    }
#endif
