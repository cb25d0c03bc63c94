/* Readers and scans. A filter is always the last argument, so that no failure to parse a later one
 * can leak it. */
#include "native.h"

#include <errno.h>

#define READER "libcol.reader"
#define SCAN "libcol.scan"

static void drop_reader(PyObject *capsule) {
    col_reader_close(PyCapsule_GetPointer(capsule, READER));
}

static void drop_scan(PyObject *capsule) {
    col_scan_close(PyCapsule_GetPointer(capsule, SCAN));
}

static int to_reader(PyObject *capsule, void *out) {
    return (*(col_reader **)out = PyCapsule_GetPointer(capsule, READER)) != NULL;
}

static PyObject *wrap_reader(col_status status, col_reader *reader, const col_error *err) {
    if (status != COL_OK) return raise_error(status, err);
    PyObject *capsule = PyCapsule_New(reader, READER, drop_reader);
    if (!capsule) col_reader_close(reader);
    return capsule;
}

PyObject *native_open_path(PyObject *module, PyObject *args) {
    (void)module;
    col_read_options options = COL_READ_OPTIONS_INIT;
    const char *path;
    unsigned long long memory_limit;
    col_filter *filter;
    if (!PyArg_ParseTuple(args, "yIKO&", &path, &options.threads, &memory_limit, to_filter,
                          &filter))
        return NULL;
    options.memory_limit = memory_limit;
    options.partition_filter = filter;
    col_reader *reader;
    col_error err;
    col_status status;
    WITHOUT_GIL(status = col_reader_open(path, &options, &reader, &err));
    col_filter_free(filter);
    return wrap_reader(status, reader, &err);
}

/* The context is a function of an offset and a size, which returns the bytes or an errno. */
static int read_input(void *context, uint64_t offset, void *buffer, size_t size) {
    if (!Py_IsInitialized()) return ECANCELED;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result =
        PyObject_CallFunction(context, "Kn", (unsigned long long)offset, (Py_ssize_t)size);
    int errnum = EIO;
    if (!result) {
        PyErr_WriteUnraisable(context);
    } else if (PyLong_Check(result)) {
        errnum = (int)PyLong_AsLong(result);
    } else if (PyBytes_Check(result) && (size_t)PyBytes_Size(result) == size) {
        memcpy(buffer, PyBytes_AsString(result), size);
        errnum = 0;
    }
    Py_XDECREF(result);
    PyGILState_Release(gil);
    return errnum;
}

static void close_input(void *context) {
    if (!Py_IsInitialized()) return;
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_DecRef(context);
    PyGILState_Release(gil);
}

PyObject *native_open_input(PyObject *module, PyObject *args) {
    (void)module;
    col_read_options options = COL_READ_OPTIONS_INIT;
    PyObject *function;
    const char *name;
    unsigned long long size, memory_limit;
    if (!PyArg_ParseTuple(args, "OKyK", &function, &size, &name, &memory_limit)) return NULL;
    options.memory_limit = memory_limit;
    options.threads = 1;
    col_input input = {read_input, close_input, Py_NewRef(function), size, name};
    col_reader *reader;
    col_error err;
    col_status status;
    WITHOUT_GIL(status = col_reader_open_input(&input, &options, &reader, &err));
    return wrap_reader(status, reader, &err);
}

PyObject *native_reader_schema(PyObject *module, PyObject *args) {
    (void)module;
    col_reader *reader;
    col_arrow_layout layout;
    if (!PyArg_ParseTuple(args, "O&(II)", to_reader, &reader, &layout.time_unit,
                          &layout.string_views))
        return NULL;
    struct ArrowSchema schema;
    col_error err;
    col_status status = col_reader_schema(reader, &layout, &schema, &err);
    return status == COL_OK ? wrap_schema(&schema) : raise_error(status, &err);
}

PyObject *native_table_stats(PyObject *module, PyObject *capsule) {
    (void)module;
    col_reader *reader;
    if (!to_reader(capsule, &reader)) return NULL;
    col_table_stats s;
    col_error err;
    col_status status;
    WITHOUT_GIL(status = col_reader_stats(reader, &s, &err));
    if (status != COL_OK) return raise_error(status, &err);
    return Py_BuildValue("LLLLL", (long long)s.partitions, (long long)s.files, (long long)s.rows,
                         (long long)s.stored_bytes, (long long)s.raw_bytes);
}

PyObject *native_column_stats(PyObject *module, PyObject *args) {
    (void)module;
    col_reader *reader;
    const char *column;
    if (!PyArg_ParseTuple(args, "O&s", to_reader, &reader, &column)) return NULL;
    col_column_stats s;
    col_error err;
    col_status status;
    WITHOUT_GIL(status = col_reader_column_stats(reader, column, &s, &err));
    if (status != COL_OK) return raise_error(status, &err);
    return Py_BuildValue("(LLLLL)NNi", (long long)s.nulls, (long long)s.distinct,
                         (long long)s.total_length, (long long)s.max_length, (long long)s.trues,
                         from_scalar(&s.min), from_scalar(&s.max), s.bounds_exact);
}

/* Borrows the names from a tuple. The caller frees the array. */
static const char **column_names(PyObject *tuple, uint64_t *count) {
    Py_ssize_t size = PyTuple_Size(tuple);
    if (size < 0) return NULL;
    const char **names = calloc((size_t)size + 1, sizeof *names);
    if (!names) PyErr_NoMemory();
    for (Py_ssize_t i = 0; names && i < size; i++) {
        if (PyArg_Parse(PyTuple_GetItem(tuple, i), "s", &names[i])) continue;
        free(names);
        return NULL;
    }
    *count = (uint64_t)size;
    return names;
}

static PyObject *open_scan(col_reader *reader, const col_scan_options *options) {
    col_scan *scan;
    col_error err;
    col_status status;
    WITHOUT_GIL(status = col_scan_open(reader, options, &scan, &err));
    if (status != COL_OK) return raise_error(status, &err);
    PyObject *capsule = PyCapsule_New(scan, SCAN, drop_scan);
    if (!capsule) col_scan_close(scan);
    return capsule;
}

PyObject *native_open_scan(PyObject *module, PyObject *args) {
    (void)module;
    col_scan_options o = COL_SCAN_OPTIONS_INIT;
    col_reader *reader;
    PyObject *columns;
    unsigned long long limit;
    col_filter *filter;
    if (!PyArg_ParseTuple(args, "O&OKIIII(II)O&", to_reader, &reader, &columns, &limit,
                          &o.batch_rows, &o.threads, &o.no_pushdown, &o.check_utf8,
                          &o.layout.time_unit, &o.layout.string_views, to_filter, &filter))
        return NULL;
    const char **names = columns == Py_None ? NULL : column_names(columns, &o.column_count);
    o.columns = names;
    o.limit = limit;
    o.filter = filter;
    PyObject *scan = names || columns == Py_None ? open_scan(reader, &o) : NULL;
    free(names);
    col_filter_free(filter);
    return scan;
}

PyObject *native_scan_schema(PyObject *module, PyObject *capsule) {
    (void)module;
    col_scan *scan = PyCapsule_GetPointer(capsule, SCAN);
    if (!scan) return NULL;
    struct ArrowSchema schema;
    col_error err;
    col_status status = col_scan_schema(scan, &schema, &err);
    return status == COL_OK ? wrap_schema(&schema) : raise_error(status, &err);
}

PyObject *native_scan_stream(PyObject *module, PyObject *capsule) {
    (void)module;
    col_scan *scan = PyCapsule_GetPointer(capsule, SCAN);
    if (!scan) return NULL;
    struct ArrowArrayStream stream;
    col_error err;
    col_status status = col_scan_stream(scan, &stream, &err);
    return status == COL_OK ? wrap_stream(&stream) : raise_error(status, &err);
}

static PyObject *from_pruning(const col_pruning *p) {
    return Py_BuildValue("LLLLL", (long long)p->total, (long long)p->by_partition,
                         (long long)p->by_min_max, (long long)p->by_nulls, (long long)p->by_bloom);
}

PyObject *native_scan_counters(PyObject *module, PyObject *capsule) {
    (void)module;
    col_scan *scan = PyCapsule_GetPointer(capsule, SCAN);
    if (!scan) return NULL;
    col_counters c;
    col_scan_counters(scan, &c);
    return Py_BuildValue("NNN(LLLLL)", from_pruning(&c.files), from_pruning(&c.stripes),
                         from_pruning(&c.row_groups), (long long)c.rows_planned,
                         (long long)c.rows_estimated, (long long)c.bytes_read,
                         (long long)c.rows_returned, (long long)c.row_groups_wasted);
}
