/* Built for the baseline, and the only file that asks what the CPU can do. */
#include "kernel/cpu.h"

static col_cpu cpu_supported(void) {
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi2") ||
        !__builtin_cpu_supports("pclmul"))
        return CPU_BASELINE;
    bool avx512 = __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
                  __builtin_cpu_supports("avx512vl");
    return avx512 ? CPU_AVX512 : CPU_AVX2;
#else
    return CPU_BASELINE;
#endif
}

col_cpu cpu_best(void) {
    col_cpu best = cpu_supported();
    const char *cap = getenv("COL_CPU");
    if (cap && strcmp(cap, "baseline") == 0) return CPU_BASELINE;
    if (cap && strcmp(cap, "avx2") == 0) return COL_MIN(best, CPU_AVX2);
    return best;
}
