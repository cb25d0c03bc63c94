/* Starting threads. */
#include "base/threads.h"
#include "support/test.h"

static void note_cores(void *cores) {
    sched_getaffinity(0, sizeof(cpu_set_t), cores);
}

static void check_cores_of_a_new_thread(const cpu_set_t *ours) {
    cpu_set_t theirs = {0};
    col_thread thread;
    assert_int_equal(sched_setaffinity(0, sizeof *ours, ours), 0);
    assert_true(thread_start(&thread, note_cores, &theirs));
    thread_join(&thread);
    assert_true(CPU_EQUAL(ours, &theirs));
}

static void a_thread_works_on_its_parents_cores(void **state) {
    (void)state;
    cpu_set_t all, one = {0};
    note_cores(&all);
    CPU_SET((size_t)sched_getcpu(), &one);
    check_cores_of_a_new_thread(&one);
    check_cores_of_a_new_thread(&all);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_thread_works_on_its_parents_cores)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
