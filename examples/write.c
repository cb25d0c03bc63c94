/* Writes 100,000 sensor readings to a new file, as Arrow batches. It is both C and C++.
 *
 *     cc write.c $(pkg-config --cflags --libs libcol) -o write && ./write readings.orc
 */
#include <col.h>
#include <stdio.h>
#include <stdlib.h>

enum { BATCHES = 10, ROWS = 10000, COLUMNS = 2 };

/* A batch and its memory. The writer releases it once it has encoded the rows. */
typedef struct {
    struct ArrowArray columns[COLUMNS], *children[COLUMNS];
    const void *buffers[COLUMNS][2], *no_nulls;
    int64_t ids[ROWS];
    double degrees[ROWS];
} readings;

static void release_array(struct ArrowArray *array) {
    free(array->private_data); /* NULL in the columns, which the batch owns. */
    array->release = NULL;
}

static void release_schema(struct ArrowSchema *schema) {
    schema->release = NULL;
}

static struct ArrowSchema field(const char *name, const char *format) {
    struct ArrowSchema schema = {format, name, NULL, 0, 0, NULL, NULL, release_schema, NULL};
    return schema;
}

static struct ArrowArray array(int64_t buffer_count, const void **buffers) {
    struct ArrowArray a = {ROWS, 0, 0, buffer_count, 0, buffers, NULL, NULL, release_array, NULL};
    return a;
}

static col_status write_batch(col_writer *writer, int64_t first_id, col_error *err) {
    readings *r = (readings *)calloc(1, sizeof *r);
    if (!r) {
        (void)snprintf(err->message, sizeof err->message, "out of memory");
        return COL_ENOMEM;
    }
    for (int i = 0; i < ROWS; i++) {
        r->ids[i] = first_id + i;
        r->degrees[i] = 15 + i % 40 * 0.25;
    }
    r->buffers[0][1] = r->ids;
    r->buffers[1][1] = r->degrees;
    for (int i = 0; i < COLUMNS; i++) {
        r->columns[i] = array(2, r->buffers[i]);
        r->children[i] = &r->columns[i];
    }
    struct ArrowArray batch = array(1, &r->no_nulls);
    batch.n_children = COLUMNS;
    batch.children = r->children;
    batch.private_data = r;
    return col_writer_write(writer, &batch, err);
}

int main(int argc, char **argv) {
    if (argc != 2) {
        (void)fputs("usage: write FILE\n", stderr);
        return 2;
    }
    struct ArrowSchema id = field("id", "l"), degrees = field("degrees", "g");
    struct ArrowSchema *fields[COLUMNS] = {&id, &degrees}, schema = field("", "+s");
    schema.n_children = COLUMNS;
    schema.children = fields;

    col_write_options options = COL_WRITE_OPTIONS_INIT;
    options.compression = "zstd";
    options.bloom = "id";
    col_writer *writer;
    col_error err;
    col_status status = col_writer_open(argv[1], &schema, &options, &writer, &err);
    for (int64_t i = 0; status == COL_OK && i < BATCHES; i++)
        status = write_batch(writer, i * ROWS, &err);
    if (status == COL_OK) status = col_writer_finish(writer, NULL, &err);
    col_writer_close(writer);
    if (status != COL_OK) (void)fprintf(stderr, "%s\n", err.message);
    return status != COL_OK;
}
