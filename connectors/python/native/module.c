/* The module, its errors, and the two jobs that need no reader: writing and querying. */
#include "native.h"

#define CANCEL "libcol.cancel"

static PyObject *from_message(const char *message) { /* It may quote bytes that are not UTF-8. */
    return PyUnicode_DecodeUTF8(message, (Py_ssize_t)strlen(message), "backslashreplace");
}

PyObject *raise_error(col_status status, const col_error *err) {
    PyObject *errors = PyImport_ImportModule("libcol._errors");
    if (!errors) return NULL;
    Py_XDECREF(PyObject_CallMethod(errors, "throw", "iN", (int)status, from_message(err->message)));
    Py_DECREF(errors);
    return NULL;
}

static void drop_cancel(PyObject *capsule) {
    col_cancel_free(PyCapsule_GetPointer(capsule, CANCEL));
}

static PyObject *native_new_cancel(PyObject *module, PyObject *unused) {
    (void)module;
    (void)unused;
    col_cancel *cancel = col_cancel_new();
    PyObject *capsule = cancel ? PyCapsule_New(cancel, CANCEL, drop_cancel) : PyErr_NoMemory();
    if (!capsule) col_cancel_free(cancel);
    return capsule;
}

static PyObject *native_cancel(PyObject *module, PyObject *capsule) {
    (void)module;
    col_cancel *cancel = PyCapsule_GetPointer(capsule, CANCEL);
    if (!cancel) return NULL;
    col_cancel_request(cancel);
    Py_RETURN_NONE;
}

static void tell(void *function, const char *message) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = PyObject_CallFunction(function, "N", from_message(message));
    if (!result) PyErr_WriteUnraisable(function);
    Py_XDECREF(result);
    PyGILState_Release(gil);
}

static PyObject *native_write(PyObject *module, PyObject *args) {
    (void)module;
    col_write_options o = COL_WRITE_OPTIONS_INIT;
    PyObject *data, *cancel, *notice;
    const char *path;
    unsigned long long stripe_size, memory_limit, max_files, file_size;
    if (!PyArg_ParseTuple(args, "OyOOIziIKzdIIKzzzzIIKK", &data, &path, &cancel, &notice, &o.mode,
                          &o.compression, &o.level, &o.stride, &stripe_size, &o.bloom, &o.fpp,
                          &o.no_index, &o.threads, &memory_limit, &o.select, &o.where, &o.sort_by,
                          &o.partition_by, &o.strict_partitions, &o.max_partitions, &max_files,
                          &file_size))
        return NULL;
    struct ArrowArrayStream *stream = PyCapsule_GetPointer(data, "arrow_array_stream");
    if (!stream || !(o.cancel = PyCapsule_GetPointer(cancel, CANCEL))) return NULL;
    col_listener listener = {.notice = tell, .context = notice};
    o.listener = &listener;
    o.stripe_size = stripe_size;
    o.memory_limit = memory_limit;
    o.max_files = max_files;
    o.file_size = file_size;

    col_write_summary s;
    col_error err;
    col_status status;
    WITHOUT_GIL(status = col_write_stream(stream, path, &o, &s, &err));
    if (status != COL_OK) return raise_error(status, &err);
    PyObject *summary =
        Py_BuildValue("LLLLLN", (long long)s.rows, (long long)s.output_bytes, (long long)s.stripes,
                      (long long)s.files, (long long)s.partitions, from_message(s.schema));
    free(s.schema);
    return summary;
}

static PyObject *native_query(PyObject *module, PyObject *args) {
    (void)module;
    col_query_options o = COL_QUERY_OPTIONS_INIT;
    const char *sql;
    unsigned long long memory_limit, check_utf8;
    if (!PyArg_ParseTuple(args, "sIKIK(II)", &sql, &o.threads, &memory_limit, &o.no_pushdown,
                          &check_utf8, &o.layout.time_unit, &o.layout.string_views))
        return NULL;
    o.memory_limit = memory_limit;
    o.check_utf8 = check_utf8;
    struct ArrowArrayStream stream;
    col_error err;
    col_status status;
    WITHOUT_GIL(status = col_query_stream(sql, &o, &stream, &err));
    return status == COL_OK ? wrap_stream(&stream) : raise_error(status, &err);
}

static PyMethodDef methods[] = {
    {"describe", native_describe, METH_O, NULL},
    {"next_chunk", native_next_chunk, METH_VARARGS, NULL},
    {"open_path", native_open_path, METH_VARARGS, NULL},
    {"open_input", native_open_input, METH_VARARGS, NULL},
    {"reader_schema", native_reader_schema, METH_VARARGS, NULL},
    {"table_stats", native_table_stats, METH_O, NULL},
    {"column_stats", native_column_stats, METH_VARARGS, NULL},
    {"open_scan", native_open_scan, METH_VARARGS, NULL},
    {"scan_schema", native_scan_schema, METH_O, NULL},
    {"scan_stream", native_scan_stream, METH_O, NULL},
    {"scan_counters", native_scan_counters, METH_O, NULL},
    {"new_cancel", native_new_cancel, METH_NOARGS, NULL},
    {"cancel", native_cancel, METH_O, NULL},
    {"write", native_write, METH_VARARGS, NULL},
    {"query", native_query, METH_VARARGS, NULL},
    {NULL, NULL, 0, NULL},
};

PyMODINIT_FUNC PyInit__native(void);
PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "libcol._native",
                                     .m_methods = methods};
    PyObject *module = PyModule_Create(&definition);
    if (module && PyModule_AddStringConstant(module, "version", col_version()) < 0)
        Py_CLEAR(module);
    return module;
}
