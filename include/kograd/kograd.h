/// \file
/// The C interface: kograd's dense operators over DLPack tensors. Valid C99 and C++.
///
/// Each operator computes what its C++ namesake does, and takes its arguments in that order.
///
/// - **Tensors** may have any strides; null `strides` mean packed and row-major. The caller
///   allocates the outputs: `const` is said of the descriptor, not of its elements. Type code 6
///   with 8 bits is bool. A *number* is a `kDLCPU` tensor of rank 0 and any element type.
/// - **Where a call runs** follows from its tensors. On a GPU it is queued on `stream`, a
///   `cudaStream_t`, of which null is the legacy default stream. On the CPU `stream` is not read,
///   and the call is complete when it returns.
/// - **Options** may be null, and zero is the default of every field but `size`, which must be
///   the `sizeof` of the struct. Later versions only append fields.
/// - **Errors** are a status and a message. No exception leaves a function.
///
/// Any thread may call any function. The first operator initialises Kokkos unless the program has
/// done so, and only then is Kokkos finalised at exit.
#ifndef KOGRAD_KOGRAD_H
#define KOGRAD_KOGRAD_H

#include <dlpack/dlpack.h>

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/// One of the constants below. Later versions may add errors.
typedef int kograd_status;

enum {
  KOGRAD_OK = 0,
  KOGRAD_ERROR_VALUE = 1,    ///< A shape, axis, key, option, overlap or null pointer
  KOGRAD_ERROR_TYPE = 2,     ///< An element type
  KOGRAD_ERROR_DEVICE = 3,   ///< Tensors on different devices, or on one that this build lacks
  KOGRAD_ERROR_INDEX = 4,    ///< An index out of range, or a mask of the wrong count
  KOGRAD_ERROR_MEMORY = 5,   ///< No room for the workspace
  KOGRAD_ERROR_RUNTIME = 6,  ///< Anything else, such as a call after Kokkos was finalised
};

/// The message of this thread's last failed call, valid until its next one; "" if none has failed.
const char* kograd_last_error(void);

/// 10000 * major + 100 * minor + patch, of the library that is linked.
int kograd_version(void);

// Settings. They hold for all threads of the process.

enum {
  KOGRAD_SUMMATION_REPEATABLE = 0,  ///< The same bits in every run, at any number of threads
  KOGRAD_SUMMATION_PORTABLE = 1,    ///< Also on every backend, and for every order of the terms
  KOGRAD_SUMMATION_FASTEST = 2,     ///< Atomics are allowed, so long sums lose accuracy on a GPU
};

/// How the scatter and gather operators take floating sums.
kograd_status kograd_set_summation(int summation);
int kograd_get_summation(void);

/// How many CPU threads a call may use. Before Kokkos is initialised this sizes its pool of
/// threads; afterwards a `count` above the size of that pool is an error.
kograd_status kograd_set_num_threads(int count);

/// How many a call from this thread would use. Initialises Kokkos as an operator does.
kograd_status kograd_get_num_threads(int* count);

/// Frees the workspaces that calls have left for later ones, which may wait for the GPU.
kograd_status kograd_release_workspace(void);

// Selection. `axes` lists the `axis_count` axes to reduce, or is null for all. `index` is int64,
// and may be null in a forward call.

enum { KOGRAD_MODE_AVG = 0, KOGRAD_MODE_MIN = 1 };
enum { KOGRAD_TIES_AUTOMATIC = 0, KOGRAD_TIES_INDEXED = 1, KOGRAD_TIES_EVENLY = 2 };
enum {
  KOGRAD_METHOD_LINEAR = 0,
  KOGRAD_METHOD_LOWER = 1,
  KOGRAD_METHOD_HIGHER = 2,
  KOGRAD_METHOD_NEAREST = 3,
  KOGRAD_METHOD_MIDPOINT = 4,
};

/// As `q_count`: one quantile, for which the results have no axis.
enum { KOGRAD_SINGLE_Q = -1 };

/// Only the NaN-skipping operators take the three tensors.
typedef struct kograd_select_options {
  size_t size;
  int32_t mode;                ///< Of the medians
  int32_t ties;                ///< Of their gradients
  int32_t method;              ///< Of the quantiles
  int32_t add_to_x_grad;       ///< Adds the gradient to `x_grad` instead of overwriting it.
  const DLTensor* fill_value;  ///< A number: the elements of `x` that equal it are missing.
  const DLTensor* mask;        ///< Of bool, broadcast to `x`: true where an element is missing.
  const DLTensor* count;       ///< Gets the rows' counts of valid elements, as int64.
} kograd_select_options;

kograd_status kograd_median(void* stream, const DLTensor* x, const DLTensor* out,
                            const DLTensor* index, const int64_t* axes, int axis_count,
                            const kograd_select_options* options);
kograd_status kograd_nanmedian(void* stream, const DLTensor* x, const DLTensor* out,
                               const DLTensor* index, const int64_t* axes, int axis_count,
                               const kograd_select_options* options);

/// `x` may be null under `KOGRAD_TIES_INDEXED`.
kograd_status kograd_median_grad(void* stream, const DLTensor* x, const DLTensor* index,
                                 const DLTensor* out_grad, const DLTensor* x_grad,
                                 const int64_t* axes, int axis_count,
                                 const kograd_select_options* options);
kograd_status kograd_nanmedian_grad(void* stream, const DLTensor* x, const DLTensor* index,
                                    const DLTensor* out_grad, const DLTensor* x_grad,
                                    const int64_t* axes, int axis_count,
                                    const kograd_select_options* options);

/// `q` is on the host. `out` and `index` have a first axis of extent `q_count`.
kograd_status kograd_quantile(void* stream, const DLTensor* x, const double* q, int64_t q_count,
                              const DLTensor* out, const DLTensor* index, const int64_t* axes,
                              int axis_count, const kograd_select_options* options);
kograd_status kograd_nanquantile(void* stream, const DLTensor* x, const double* q, int64_t q_count,
                                 const DLTensor* out, const DLTensor* index, const int64_t* axes,
                                 int axis_count, const kograd_select_options* options);

kograd_status kograd_quantile_grad(void* stream, const double* q, int64_t q_count,
                                   const DLTensor* index, const DLTensor* out_grad,
                                   const DLTensor* x_grad, const int64_t* axes, int axis_count,
                                   const kograd_select_options* options);

/// Reads `options->count`, as the forward call wrote it; only the linear method needs it.
kograd_status kograd_nanquantile_grad(void* stream, const double* q, int64_t q_count,
                                      const DLTensor* index, const DLTensor* out_grad,
                                      const DLTensor* x_grad, const int64_t* axes, int axis_count,
                                      const kograd_select_options* options);

kograd_status kograd_kth_value(void* stream, const DLTensor* x, int64_t k, const DLTensor* out,
                               const DLTensor* index, const int64_t* axes, int axis_count,
                               const kograd_select_options* options);
kograd_status kograd_kth_value_grad(void* stream, const DLTensor* index, const DLTensor* out_grad,
                                    const DLTensor* x_grad, const int64_t* axes, int axis_count,
                                    const kograd_select_options* options);

// Scatter and gather. `value` is a tensor of the type of `x`, or a number. A null gradient is
// skipped, and an input that a gradient does not read may be null.

enum {
  KOGRAD_REDUCE_ASSIGN = 0,
  KOGRAD_REDUCE_ADD = 1,
  KOGRAD_REDUCE_MUL = 2,
  KOGRAD_REDUCE_MEAN = 3,
  KOGRAD_REDUCE_AMIN = 4,
  KOGRAD_REDUCE_AMAX = 5,
};

/// An index that has been checked and sorted once, for many calls along an axis.
typedef struct kograd_scatter_plan kograd_scatter_plan;

typedef struct kograd_scatter_options {
  size_t size;
  int32_t reduce;             ///< Of the puts; `index_put` takes assign, or add to accumulate.
  int32_t exclude_self;       ///< The opposite of `include_self`, for `put_along_axis`
  int32_t no_broadcast;       ///< The opposite of `broadcast`, for the operators along an axis
  int32_t add_to_x_grad;      ///< Adds the gradient instead of overwriting.
  int32_t add_to_value_grad;  ///< Likewise.
  /// Stands in for `index`, which must then be null, or for the KOGRAD_KEY_PLAN of a key.
  const kograd_scatter_plan* plan;
} kograd_scatter_options;

/// Plans `index` for tensors of the `x_rank` extents `x_shape`, on the device of `index`, which it
/// does not keep. Waits for `stream`. `*plan` is null after an error. A plan for a key has the
/// number of targets as its extent on `axis`, and 1 on all other axes.
kograd_status kograd_scatter_plan_create(void* stream, const DLTensor* index,
                                         const int64_t* x_shape, int x_rank, int64_t axis,
                                         kograd_scatter_plan** plan);

/// Takes null too, and may be called after Kokkos was finalised.
void kograd_scatter_plan_destroy(kograd_scatter_plan* plan);

/// The memory that a plan holds.
size_t kograd_scatter_plan_bytes(const kograd_scatter_plan* plan);

kograd_status kograd_put_along_axis(void* stream, const DLTensor* x, const DLTensor* index,
                                    const DLTensor* value, const DLTensor* out, int64_t axis,
                                    const kograd_scatter_options* options);
kograd_status kograd_put_along_axis_grad(void* stream, const DLTensor* x, const DLTensor* index,
                                         const DLTensor* value, const DLTensor* out_grad,
                                         const DLTensor* x_grad, const DLTensor* value_grad,
                                         int64_t axis, const kograd_scatter_options* options);
kograd_status kograd_take_along_axis(void* stream, const DLTensor* x, const DLTensor* index,
                                     const DLTensor* out, int64_t axis,
                                     const kograd_scatter_options* options);
kograd_status kograd_take_along_axis_grad(void* stream, const DLTensor* index,
                                          const DLTensor* out_grad, const DLTensor* x_grad,
                                          int64_t axis, const kograd_scatter_options* options);

enum {
  KOGRAD_KEY_ALL = 0,       ///< A whole axis
  KOGRAD_KEY_SLICE = 1,     ///< `start:stop:step`, as in Python
  KOGRAD_KEY_INTEGER = 2,   ///< The coordinate `start`
  KOGRAD_KEY_TENSOR = 3,    ///< `tensor`: coordinates of 32 or 64 bits, or a mask
  KOGRAD_KEY_BOOL = 4,      ///< A mask of rank 0, true unless `start` is 0
  KOGRAD_KEY_NEW_AXIS = 5,  ///< An axis of extent 1
  KOGRAD_KEY_ELLIPSIS = 6,  ///< As many whole axes as are left
  KOGRAD_KEY_PLAN = 7,      ///< The index of the options' `plan`
};

/// As `start` or `stop` of a slice: a bound that is left out.
#define KOGRAD_NO_BOUND INT64_MIN

/// One item of a NumPy subscript.
typedef struct kograd_key_item {
  int32_t kind;
  int64_t start;
  int64_t stop;
  int64_t step;
  const DLTensor* tensor;
} kograd_key_item;

/// The greatest rank of a tensor of data.
enum { KOGRAD_MAX_RANK = 9 };

/// The shape of `x[key]`, into `*rank` and up to `KOGRAD_MAX_RANK` extents at `shape`. Waits for
/// the GPU if the key has a mask. It takes no KOGRAD_KEY_PLAN.
kograd_status kograd_indexed_shape(void* stream, const DLTensor* x, const kograd_key_item* key,
                                   int item_count, int64_t* shape, int* rank);

kograd_status kograd_index_put(void* stream, const DLTensor* x, const kograd_key_item* key,
                               int item_count, const DLTensor* value, const DLTensor* out,
                               const kograd_scatter_options* options);
kograd_status kograd_index_put_grad(void* stream, const kograd_key_item* key, int item_count,
                                    const DLTensor* out_grad, const DLTensor* x_grad,
                                    const DLTensor* value_grad,
                                    const kograd_scatter_options* options);
kograd_status kograd_index_get(void* stream, const DLTensor* x, const kograd_key_item* key,
                               int item_count, const DLTensor* out,
                               const kograd_scatter_options* options);
kograd_status kograd_index_get_grad(void* stream, const kograd_key_item* key, int item_count,
                                    const DLTensor* out_grad, const DLTensor* x_grad,
                                    const kograd_scatter_options* options);

// Kronecker products. A null gradient is skipped, and an input that is not read may be null.

typedef struct kograd_kron_options {
  size_t size;
  int32_t add_to_x_grad;
  int32_t add_to_y_grad;
} kograd_kron_options;

kograd_status kograd_kron(void* stream, const DLTensor* x, const DLTensor* y, const DLTensor* out,
                          const kograd_kron_options* options);
kograd_status kograd_kron_grad(void* stream, const DLTensor* x, const DLTensor* y,
                               const DLTensor* out_grad, const DLTensor* x_grad,
                               const DLTensor* y_grad, const kograd_kron_options* options);

/// One factor of `kograd_kron_apply`. Only the gradient reads the last two fields.
typedef struct kograd_kron_factor {
  const DLTensor* matrix;
  int32_t transpose;
  int32_t conjugate;
  const DLTensor* grad;  ///< Gets the gradient of `matrix`, unless it is null.
  int32_t add_to_grad;
} kograd_kron_factor;

typedef struct kograd_kron_apply_options {
  size_t size;
  int32_t axis;       ///< 0 if the vectors are the columns of `x`, and 1 or -1 if they are its rows
  int32_t transpose;  ///< Transposes every factor, on top of its own mark.
  int32_t conjugate;  ///< Likewise.
  int32_t add_to_x_grad;
} kograd_kron_apply_options;

kograd_status kograd_kron_apply(void* stream, const kograd_kron_factor* factors, int factor_count,
                                const DLTensor* x, const DLTensor* out,
                                const kograd_kron_apply_options* options);
kograd_status kograd_kron_apply_grad(void* stream, const kograd_kron_factor* factors,
                                     int factor_count, const DLTensor* x, const DLTensor* out_grad,
                                     const DLTensor* x_grad,
                                     const kograd_kron_apply_options* options);

#ifdef __cplusplus
}
#endif

#endif
