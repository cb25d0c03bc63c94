/* Filters and scalars, from and to the tuples that _filters.py describes. */
#include "native.h"

/* Borrows the bytes from the tuple. */
static int to_scalar(PyObject *tuple, void *out) {
    col_scalar *scalar = out;
    int kind;
    long long integer;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(tuple, "iLIdy#", &kind, &integer, &scalar->nanos, &scalar->real,
                          &scalar->bytes, &size))
        return 0;
    scalar->kind = (col_scalar_kind)kind;
    scalar->integer = integer;
    scalar->size = (size_t)size;
    return 1;
}

PyObject *from_scalar(const col_scalar *scalar) {
    return Py_BuildValue("iLIdy#", (int)scalar->kind, (long long)scalar->integer, scalar->nanos,
                         scalar->real, scalar->bytes ? scalar->bytes : "",
                         (Py_ssize_t)scalar->size);
}

static col_filter *build_sql(PyObject *args) {
    const char *sql;
    if (!PyArg_ParseTuple(args, "s", &sql)) return NULL;
    col_filter *filter;
    col_error err;
    col_status status = col_filter_parse(sql, &filter, &err);
    if (status == COL_OK) return filter;
    raise_error(status, &err);
    return NULL;
}

static col_filter *build_compare(PyObject *args) {
    const char *column;
    int op;
    col_scalar value;
    if (!PyArg_ParseTuple(args, "siO&", &column, &op, to_scalar, &value)) return NULL;
    return col_filter_compare(column, (col_comparison)op, &value);
}

static col_filter *build_in(PyObject *args) {
    const char *column;
    PyObject *list;
    if (!PyArg_ParseTuple(args, "sO!", &column, &PyList_Type, &list)) return NULL;
    Py_ssize_t count = PyList_Size(list), done = 0;
    col_scalar *values = calloc((size_t)count + 1, sizeof *values);
    if (!values) return NULL;
    while (done < count && to_scalar(PyList_GetItem(list, done), &values[done])) done++;
    col_filter *filter = done == count ? col_filter_in(column, values, (size_t)count) : NULL;
    free(values);
    return filter;
}

static col_filter *build_is_null(PyObject *args) {
    const char *column;
    return PyArg_ParseTuple(args, "s", &column) ? col_filter_is_null(column) : NULL;
}

static col_filter *build(PyObject *tree);

static col_filter *build_joined(PyObject *args, col_filter *(*join)(col_filter *, col_filter *)) {
    PyObject *left, *right;
    if (!PyArg_ParseTuple(args, "OO", &left, &right)) return NULL;
    col_filter *first = build(left);
    return first ? join(first, build(right)) : NULL;
}

/* NULL, with or without an exception, on failure. */
static col_filter *build(PyObject *tree) {
    const char *name;
    PyObject *args;
    if (!PyArg_ParseTuple(tree, "sO", &name, &args)) return NULL;
    if (strcmp(name, "sql") == 0) return build_sql(args);
    if (strcmp(name, "compare") == 0) return build_compare(args);
    if (strcmp(name, "in") == 0) return build_in(args);
    if (strcmp(name, "is_null") == 0) return build_is_null(args);
    if (strcmp(name, "and") == 0) return build_joined(args, col_filter_and);
    if (strcmp(name, "or") == 0) return build_joined(args, col_filter_or);
    PyObject *operand;
    return PyArg_ParseTuple(args, "O", &operand) ? col_filter_not(build(operand)) : NULL;
}

int to_filter(PyObject *tree, void *filter) {
    col_filter **out = filter;
    *out = tree == Py_None ? NULL : build(tree);
    if (*out || tree == Py_None) return 1;
    if (!PyErr_Occurred()) PyErr_NoMemory();
    return 0;
}
