/* Arrow's PyCapsule interface. */
#include "native.h"

static void free_schema(struct ArrowSchema *schema) {
    if (schema->release) schema->release(schema);
    free(schema);
}

static void free_stream(struct ArrowArrayStream *stream) {
    if (stream->release) WITHOUT_GIL(stream->release(stream));
    free(stream);
}

static void drop_schema(PyObject *capsule) {
    free_schema(PyCapsule_GetPointer(capsule, "arrow_schema"));
}

static void drop_stream(PyObject *capsule) {
    free_stream(PyCapsule_GetPointer(capsule, "arrow_array_stream"));
}

PyObject *wrap_schema(struct ArrowSchema *schema) {
    struct ArrowSchema *moved = malloc(sizeof *moved);
    if (!moved) {
        schema->release(schema);
        return PyErr_NoMemory();
    }
    *moved = *schema;
    PyObject *capsule = PyCapsule_New(moved, "arrow_schema", drop_schema);
    if (!capsule) free_schema(moved);
    return capsule;
}

PyObject *wrap_stream(struct ArrowArrayStream *stream) {
    struct ArrowArrayStream *moved = malloc(sizeof *moved);
    if (!moved) {
        stream->release(stream);
        return PyErr_NoMemory();
    }
    *moved = *stream;
    PyObject *capsule = PyCapsule_New(moved, "arrow_array_stream", drop_stream);
    if (!capsule) free_stream(moved);
    return capsule;
}

typedef struct { /* A stream of the next batches of another. */
    PyObject *capsule;
    struct ArrowArrayStream *whole;
    long long rows_left;
} chunk;

static int chunk_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out) {
    chunk *c = stream->private_data;
    return c->whole->get_schema(c->whole, out);
}

static int chunk_next(struct ArrowArrayStream *stream, struct ArrowArray *out) {
    chunk *c = stream->private_data;
    *out = (struct ArrowArray){0};
    if (c->rows_left <= 0) return 0;
    PyGILState_STATE gil = PyGILState_Ensure(); /* Polars calls with it held. */
    int errnum;
    WITHOUT_GIL(errnum = c->whole->get_next(c->whole, out));
    PyGILState_Release(gil);
    c->rows_left -= out->length;
    return errnum;
}

static const char *chunk_error(struct ArrowArrayStream *stream) {
    chunk *c = stream->private_data;
    return c->whole->get_last_error(c->whole);
}

static void chunk_release(struct ArrowArrayStream *stream) {
    chunk *c = stream->private_data;
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_DECREF(c->capsule);
    PyGILState_Release(gil);
    free(c);
    stream->release = NULL;
}

PyObject *native_next_chunk(PyObject *module, PyObject *args) {
    (void)module;
    chunk parsed;
    if (!PyArg_ParseTuple(args, "OL", &parsed.capsule, &parsed.rows_left) ||
        !(parsed.whole = PyCapsule_GetPointer(parsed.capsule, "arrow_array_stream")))
        return NULL;
    chunk *c = malloc(sizeof *c);
    if (!c) return PyErr_NoMemory();
    *c = parsed;
    Py_INCREF(c->capsule);
    return wrap_stream(
        &(struct ArrowArrayStream){chunk_schema, chunk_next, chunk_error, chunk_release, c});
}

static int32_t take_int32(const char **at) {
    int32_t number;
    memcpy(&number, *at, sizeof number);
    *at += sizeof number;
    return number;
}

static PyObject *describe_metadata(const char *at) {
    Py_ssize_t count = at ? take_int32(&at) : 0;
    PyObject *pairs = PyList_New(count);
    for (Py_ssize_t i = 0; pairs && i < count; i++) {
        Py_ssize_t key_size = take_int32(&at);
        const char *key = at;
        at += key_size;
        Py_ssize_t value_size = take_int32(&at);
        PyObject *pair = Py_BuildValue("y#y#", key, key_size, at, value_size);
        at += value_size;
        if (!pair || PyList_SetItem(pairs, i, pair) < 0) Py_CLEAR(pairs);
    }
    return pairs;
}

static PyObject *describe(const struct ArrowSchema *schema) {
    PyObject *children = PyList_New(schema->n_children);
    for (Py_ssize_t i = 0; children && i < schema->n_children; i++) {
        PyObject *child = describe(schema->children[i]);
        if (!child || PyList_SetItem(children, i, child) < 0) Py_CLEAR(children);
    }
    if (!children) return NULL;
    return Py_BuildValue("ssNN", schema->name ? schema->name : "", schema->format,
                         describe_metadata(schema->metadata), children);
}

PyObject *native_describe(PyObject *module, PyObject *capsule) {
    (void)module;
    const struct ArrowSchema *schema = PyCapsule_GetPointer(capsule, "arrow_schema");
    return schema ? describe(schema) : NULL;
}
