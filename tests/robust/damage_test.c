/* A flipped bit or a cut gives the same answers or an error that says where the damage is.
 *
 * COL_FLIP_STEP=1 tries every bit of the small files. COL_FLIP_FILE names a large file, with the
 * columns of the benchmark's search log, to try 500 bits of. */
#include <fcntl.h>
#include <unistd.h>

#include "base/hash.h"
#include "support/storable.h"

enum { QUERIES = 3 };

typedef struct {
    const char *path;
    int fd;
    col_buf sql[QUERIES];
    uint64_t answers[QUERIES];
    size_t same, refused;
} victim;

/* The digest must not depend on how the text is handed over. */
static int digest_text(void *digest, const void *bytes, size_t size) {
    return XXH3_64bits_update(digest, bytes, size) != XXH_OK;
}

static col_status answer(const char *sql, uint64_t *out, col_error *err) {
    XXH3_state_t *digest = XXH3_createState();
    XXH3_64bits_reset(digest);
    col_query_options options = COL_QUERY_OPTIONS_INIT;
    options.format = COL_FORMAT_JSONL;
    col_status status = col_query_print(sql, &options, &(col_output){digest_text, digest}, err);
    *out = XXH3_64bits_digest(digest);
    XXH3_freeState(digest);
    return status;
}

/* A full scan, a pruned lookup, and an answer from statistics. */
static victim choose_victim(const char *path, const char *lookup, const char *number) {
    victim v = {.path = path, .fd = open(path, O_RDWR)};
    buf_printf(&v.sql[0], "SELECT * FROM '%s'", path);
    buf_printf(&v.sql[1], "SELECT * FROM '%s' WHERE %s", path, lookup);
    buf_printf(&v.sql[2], "SELECT count(*), min(%s), max(%s) FROM '%s'", number, number, path);
    for (size_t i = 0; i < QUERIES; i++)
        assert_ok(answer(buf_cstr(&v.sql[i]), &v.answers[i], &err));
    return v;
}

static bool says_where(const char *message) {
    const char *stripe = strstr(message, ": stripe ");
    return strstr(message, "tail") ||
           (stripe && (strstr(stripe, "column") || strstr(stripe, "footer")));
}

static void question(victim *v, const char *damage, size_t where) {
    bool refused = false;
    for (size_t i = 0; i < QUERIES; i++) {
        col_error err;
        uint64_t got;
        col_status status = answer(buf_cstr(&v->sql[i]), &got, &err);
        if (status == COL_OK && got != v->answers[i])
            fail_msg("%s %zu changed the answer to %s", damage, where, buf_cstr(&v->sql[i]));
        if (status != COL_OK && !says_where(err.message))
            fail_msg("%s %zu: %s", damage, where, err.message);
        refused |= status != COL_OK;
    }
    v->same += !refused;
    v->refused += refused;
}

static void flip(const victim *v, size_t bit) {
    uint8_t byte;
    assert_int_equal(pread(v->fd, &byte, 1, (off_t)(bit / 8)), 1);
    byte ^= (uint8_t)(1 << bit % 8);
    assert_int_equal(pwrite(v->fd, &byte, 1, (off_t)(bit / 8)), 1);
}

static void try_flip(victim *v, size_t bit) {
    flip(v, bit);
    question(v, "bit", bit);
    flip(v, bit);
}

static void report(victim *v, const char *what) {
    print_message("%zu %s: %zu gave the same answers, %zu an error\n", v->same + v->refused, what,
                  v->same, v->refused);
    assert_true(v->refused > v->same / 2); /* Sketches, for one, are never read here. */
    v->same = v->refused = 0;
}

static void release(victim *v) {
    close(v->fd);
    for (size_t i = 0; i < QUERIES; i++) buf_free(&v->sql[i]);
}

static const struct codec_case {
    const char *name, *file;
} codecs[] = {{"none", "none.orc"}, {"snappy", "snappy.orc"}};

static void check_small_file(void **state) {
    const struct codec_case *t = *state;
    const char *codec = t->name, *path = scratch_path(t->file);
    const char *chosen_step = getenv("COL_FLIP_STEP");
    size_t step = chosen_step ? strtoul(chosen_step, NULL, 10) : 23;
    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.compression = codec;
    options.stride = 10;
    options.stripe_size = 900;
    options.bloom = "id";
    write_random_file(path, "id:bigint,s:varchar(3),d:decimal(4,2),t:timestamp,a:array<boolean>",
                      40, &options, 1);
    victim v = choose_victim(path, "id = 33", "id");
    size_t size = (size_t)lseek(v.fd, 0, SEEK_END);
    for (size_t bit = 0; bit < size * 8; bit += bit < 24 || bit / 8 + 60 > size ? 1 : step)
        try_flip(&v, bit);
    report(&v, "flips");
    /* Three bytes are the least that say "ORC". Hive leaves empty files, so those open. */
    for (size_t length = size - 1; length >= 3; length -= length < 2 * step + 3 ? 1 : step) {
        assert_int_equal(ftruncate(v.fd, (off_t)length), 0);
        question(&v, "a cut at", length);
    }
    assert_int_equal(v.same, 0);
    report(&v, "cuts");
    release(&v);
}

static void flips_in_a_large_file(void **state) {
    (void)state;
    const char *path = getenv("COL_FLIP_FILE");
    if (!path) {
        col_write_options options = COL_WRITE_OPTIONS_INIT;
        options.bloom = "uuid";
        options.stripe_size = 50000;
        options.stride = 500;
        write_random_file(path = scratch_path("large"), "rank:bigint,uuid:string,url:string", 2000,
                          &options, 2);
    }
    victim v = choose_victim(path, "uuid = '4194984199511977'", "rank");
    uint64_t seed = 5, bits = (uint64_t)lseek(v.fd, 0, SEEK_END) * 8;
    for (int i = 0; i < 500; i++) try_flip(&v, random_below(&seed, bits));
    report(&v, "flips");
    release(&v);
}

int main(void) {
    struct CMUnitTest tests[1 + COL_COUNT(codecs)] = {cmocka_unit_test(flips_in_a_large_file)};
    size_t count = 1;
    ADD_CASES(tests, &count, codecs, check_small_file);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
