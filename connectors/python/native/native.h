/* libcol._native: col.h as Python functions, on Python's stable ABI. Handles travel as capsules,
 * and the package's Python modules give them their shape. _native.pyi lists the signatures. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <col.h>

/* Runs a statement while other Python threads carry on. */
#define WITHOUT_GIL(statement)                                                                     \
    do {                                                                                           \
        PyThreadState *saved_ = PyEval_SaveThread();                                               \
        statement;                                                                                 \
        PyEval_RestoreThread(saved_);                                                              \
    } while (0)

PyObject *raise_error(col_status status, const col_error *err); /* Returns NULL. */

/* These take what they are given, even on failure. */
PyObject *wrap_schema(struct ArrowSchema *schema);
PyObject *wrap_stream(struct ArrowArrayStream *stream);

/* Converters for "O&". The filter, NULL for None, is the caller's to free. */
int to_filter(PyObject *tree, void *filter);
PyObject *from_scalar(const col_scalar *scalar);

PyObject *native_describe(PyObject *module, PyObject *capsule);
PyObject *native_next_chunk(PyObject *module, PyObject *args);

PyObject *native_open_path(PyObject *module, PyObject *args);
PyObject *native_open_input(PyObject *module, PyObject *args);
PyObject *native_reader_schema(PyObject *module, PyObject *args);
PyObject *native_table_stats(PyObject *module, PyObject *reader);
PyObject *native_column_stats(PyObject *module, PyObject *args);
PyObject *native_open_scan(PyObject *module, PyObject *args);
PyObject *native_scan_schema(PyObject *module, PyObject *scan);
PyObject *native_scan_stream(PyObject *module, PyObject *scan);
PyObject *native_scan_counters(PyObject *module, PyObject *scan);
