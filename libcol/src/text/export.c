/* Each lane turns its split into text. The lane whose turn it is writes as it goes; the others hold
 * their text until then, and put what is too much for memory in a scratch file. */
#include "text/export.h"

#include <unistd.h>

#include "base/io.h"
#include "text/display.h"
#include "text/export_rows.h"
#include "text/grid.h"

enum {
    PIECE_BYTES = 256 << 10, /* Written at a time, while still in the cache. */
    HELD_BYTES = 32 << 20,
    PAGE_ROWS = 1000, /* Of a table, aligned together. */
    PAGE_BYTES = 16 << 20,
};

typedef struct {
    col_sink sink;
    col_row_format rows;
    uint64_t limit;
    atomic_size_t turn; /* The split that may write. Its lane owns all that follows. */
    const col_output *output;
    uint64_t rows_written;
    col_grid grid;
    col_buf page;
} col_exporter;

typedef struct { /* Comes before each piece of text in a scratch file. */
    uint64_t rows, size;
} col_piece;

typedef struct {
    col_exporter *exporter;
    col_row_scratch cells;
    col_buf text;
    uint64_t rows_in_text, rows_in_split;
    int scratch;
    uint64_t scratch_read, scratch_size;
} col_export_lane;

static col_status print_page(col_exporter *e, col_error *err) {
    grid_print(&e->grid, &e->page);
    return output_flush(e->output, &e->page, err);
}

static col_status add_to_table(col_exporter *e, const char *text, uint64_t rows, col_error *err) {
    for (uint64_t row = 1; row <= rows; row++, text++) {
        for (const char *end; *text != '\n'; text = end + 1) {
            for (end = text; *end != '\t';) end++;
            grid_cell(&e->grid, (col_str){text, (size_t)(end - text)});
        }
        if ((e->rows_written + row) % PAGE_ROWS == 0 || e->grid.text.size > PAGE_BYTES)
            COL_TRY(print_page(e, err));
    }
    return COL_OK;
}

static col_status write_rows(col_exporter *e, col_str text, uint64_t rows, col_error *err) {
    if (rows > e->limit - e->rows_written) {
        rows = e->limit - e->rows_written;
        text.len = row_format_prefix(&e->rows, text, rows);
    }
    if (!rows) return COL_OK;
    COL_TRY(e->rows.format == COL_FORMAT_TABLE ? add_to_table(e, text.ptr, rows, err)
                                               : output_write(e->output, text.ptr, text.len, err));
    e->rows_written += rows;
    if (e->rows_written == e->limit) atomic_store(&e->sink.satisfied, true);
    return COL_OK;
}

static col_status spill(col_export_lane *lane, col_error *err) {
    if (lane->scratch < 0) COL_TRY(io_open_scratch(NULL, &lane->scratch, err));
    col_piece piece = {lane->rows_in_text, lane->text.size};
    COL_TRY(io_write(lane->scratch, &piece, sizeof piece, err));
    COL_TRY(io_write(lane->scratch, lane->text.data, piece.size, err));
    lane->scratch_size += sizeof piece + piece.size;
    lane->text.size = lane->rows_in_text = 0;
    return COL_OK;
}

static col_status unspill(col_export_lane *lane, col_error *err) {
    col_piece piece;
    COL_TRY(io_read_at(lane->scratch, lane->scratch_read, &piece, sizeof piece, err));
    COL_TRY_ALLOC(buf_reset(&lane->text, piece.size), err);
    COL_TRY(io_read_at(lane->scratch, lane->scratch_read + sizeof piece, lane->text.data,
                       piece.size, err));
    lane->scratch_read += sizeof piece + piece.size;
    lane->rows_in_text = piece.rows;
    return COL_OK;
}

static void drop_scratch(col_export_lane *lane) {
    if (lane->scratch >= 0) close(lane->scratch);
    lane->scratch = -1;
    lane->scratch_read = lane->scratch_size = 0;
}

/* Writes all that the lane holds. Only in its turn. */
static col_status drain(col_export_lane *lane, col_error *err) {
    if (lane->scratch_size) COL_TRY_WITHIN(spill(lane, err), err, "scratch file");
    do {
        if (lane->scratch_size) COL_TRY_WITHIN(unspill(lane, err), err, "scratch file");
        COL_TRY(write_rows(lane->exporter, buf_str(&lane->text), lane->rows_in_text, err));
    } while (lane->scratch_read < lane->scratch_size);
    lane->text.size = lane->rows_in_text = 0;
    drop_scratch(lane);
    return COL_OK;
}

static col_status export_open(col_sink *sink, void **out, col_error *err) {
    col_export_lane *lane = *out = malloc(sizeof *lane);
    COL_TRY_ALLOC(lane, err);
    *lane = (col_export_lane){.exporter = (col_exporter *)sink, .scratch = -1};
    return COL_OK;
}

static col_status export_consume(void *context, size_t split, const col_batch *batch,
                                 col_error *err) {
    col_export_lane *lane = context;
    col_exporter *e = lane->exporter;
    size_t end = COL_MIN(batch->rows, e->limit - lane->rows_in_split);
    lane->rows_in_split += end;
    for (size_t row = 0; row < end;) {
        size_t count = row_format_print(&e->rows, batch, row, end, lane->text.size + PIECE_BYTES,
                                        &lane->cells, &lane->text);
        COL_TRY(buf_status(&lane->text, err));
        row += count;
        lane->rows_in_text += count;
        if (atomic_load(&e->turn) == split)
            COL_TRY(drain(lane, err));
        else if (lane->text.size >= HELD_BYTES)
            COL_TRY_WITHIN(spill(lane, err), err, "scratch file");
    }
    return COL_OK;
}

static col_status export_commit(void *context, col_error *err) {
    col_export_lane *lane = context;
    COL_TRY(drain(lane, err));
    lane->rows_in_split = 0;
    atomic_fetch_add(&lane->exporter->turn, 1);
    return COL_OK;
}

static void export_close(void *context) {
    col_export_lane *lane = context;
    drop_scratch(lane);
    row_scratch_free(&lane->cells);
    buf_free(&lane->text);
    free(lane);
}

static col_status begin(col_exporter *e, col_error *err) {
    const col_type *schema = e->rows.schema;
    if (e->rows.format == COL_FORMAT_TABLE) {
        for (uint32_t i = 0; i < schema->child_count; i++) {
            const col_type *column = &schema->children[i];
            bool numeric =
                type_is_integer(column) || column->form == FORM_F64 || column->kind == KIND_DECIMAL;
            grid_column(&e->grid, column->name, numeric ? ALIGN_RIGHT : ALIGN_LEFT);
        }
    } else if (e->rows.format != COL_FORMAT_JSONL) {
        row_format_header(&e->rows, &e->page);
    }
    return output_flush(e->output, &e->page, err);
}

static col_status finish(col_exporter *e, col_error *err) {
    if (e->rows.format != COL_FORMAT_TABLE) return COL_OK;
    grid_print(&e->grid, &e->page);
    buf_printf(&e->page, "(%s row%s)\n", col_label_count(e->rows_written).text,
               e->rows_written == 1 ? "" : "s");
    return output_flush(e->output, &e->page, err);
}

col_status export_text(col_source *source, const col_export_options *options,
                       const col_output *output, col_error *err) {
    col_arena arena = {0};
    col_exporter e = {
        .sink = {.open = export_open,
                 .consume = export_consume,
                 .commit = export_commit,
                 .close = export_close},
        .limit = options->limit,
        .output = output,
        .grid.width = options->width,
    };
    col_status status = row_format_init(&e.rows, &arena, source->schema, options->format, err);
    if (status == COL_OK) status = begin(&e, err);
    if (status == COL_OK && e.limit) {
        status = pipeline_run(source, &e.sink, options->threads, options->cancel, err);
        /* One thread would have stopped at the limit, before meeting whatever failed. */
        if (atomic_load(&e.sink.satisfied)) status = COL_OK;
    }
    if (status == COL_OK) status = finish(&e, err);
    grid_free(&e.grid);
    buf_free(&e.page);
    arena_free(&arena);
    return status;
}
