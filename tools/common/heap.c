/* Page faults are a large part of a short job, so the tools set up glibc's heap to have few. */
#include "common/cli.h"

#include <malloc.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef M_MMAP_THRESHOLD
enum { HUGE_PAGE = 2 << 20, WARM_HEAP = 256 << 20, CORES_PER_ARENA = 4 };

/* By default large blocks are handed back at once, and the next stripe faults them in again. */
static void keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, 32 << 20); /* The most that glibc allows. */
    mallopt(M_TRIM_THRESHOLD, WARM_HEAP);
}

/* Only the main arena gets huge pages. Threads allocate seldom, so a few can share its lock. */
static void share_arenas(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) == 0)
        mallopt(M_ARENA_MAX, (CPU_COUNT(&cores) + CORES_PER_ARENA - 1) / CORES_PER_ARENA);
}

/* Grows the heap, asks for huge pages there, and frees all from the first whole one on. The next
 * allocations come from there. */
static void start_on_huge_pages(void) {
    static char *volatile padding; /* Never freed. */
    size_t size = WARM_HEAP - HUGE_PAGE;
    mallopt(M_MMAP_MAX, 0);
    padding = malloc(size);
    mallopt(M_MMAP_MAX, 65536); /* The default. */
    if (!padding) return;
    size_t gap = HUGE_PAGE - (uintptr_t)padding % HUGE_PAGE;
    madvise(padding + gap, size - HUGE_PAGE, MADV_HUGEPAGE);
    char *shrunk = realloc(padding, gap);
    if (shrunk) padding = shrunk;
}
#endif

void cli_tune_heap(void) {
#ifdef M_MMAP_THRESHOLD
    keep_freed_memory();
    share_arenas();
    start_on_huge_pages();
#endif
}
