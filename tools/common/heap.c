/* Page faults are a large part of a short job, so the tools set up glibc's heap to have few. */
#include "common/cli.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/mman.h>

#ifdef M_MMAP_THRESHOLD
enum { HUGE_PAGE = 2 << 20, LARGEST_HEAP_BLOCK = 32 << 20 /* The most that glibc allows. */ };

/* By default large blocks are handed back at once, and the next stripe faults them in again. */
static void keep_freed_memory(void) {
    mallopt(M_MMAP_THRESHOLD, LARGEST_HEAP_BLOCK);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_TOP_PAD, 4 << 20);
}

/* Takes the top of the heap, asks for huge pages there, and gives back all from the first whole
 * one on. The next allocations come from there. */
static void start_on_huge_pages(void) {
    static char *volatile padding; /* Never freed. */
    size_t size = LARGEST_HEAP_BLOCK - HUGE_PAGE;
    if (!(padding = malloc(size))) return;
    size_t gap = HUGE_PAGE - (uintptr_t)padding % HUGE_PAGE;
    madvise(padding + gap, size - HUGE_PAGE, MADV_HUGEPAGE);
    char *shrunk = realloc(padding, gap);
    if (shrunk) padding = shrunk;
}
#endif

void cli_tune_heap(void) {
#ifdef M_MMAP_THRESHOLD
    keep_freed_memory();
    start_on_huge_pages();
#endif
}
