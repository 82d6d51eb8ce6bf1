/// \file
/// A program that uses every public name of C, as a release offered it. Add to it, but change no
/// line to make it compile or pass: that would break users' programs too.
#include <kograd/kograd.h>

#include <stdio.h>
#include <string.h>

static int failures = 0;

static void expect(const int holds, const int line) {
  if (!holds) {
    fprintf(stderr, "program.c:%d: this no longer holds (%s)\n", line, kograd_last_error());
    ++failures;
  }
}

#define EXPECT(holds) expect(holds, __LINE__)

/// The call must succeed, and `tensor` then start with the doubles that follow.
#define CALL(call, tensor, ...)                                                                    \
  do {                                                                                             \
    const double wanted[] = {__VA_ARGS__};                                                         \
    const kograd_status status = call;                                                             \
    EXPECT(status == KOGRAD_OK && starts_with(&(tensor), wanted, sizeof wanted / sizeof(double))); \
  } while (0)

#define COUNT_FROM_ZERO(...)                                 \
  do {                                                       \
    const int list[] = {__VA_ARGS__};                        \
    for (size_t i = 0; i < sizeof list / sizeof(int); ++i) { \
      EXPECT(list[i] == (int)i);                             \
    }                                                        \
  } while (0)

static int starts_with(const DLTensor* tensor, const double* wanted, const size_t count) {
  const double* elements = tensor->data;
  size_t equal = 0;
  while (equal < count && elements[equal] == wanted[equal]) {
    ++equal;
  }
  return equal == count;
}

static DLTensor packed(void* data, const DLDataTypeCode code, const int rank, int64_t* shape) {
  const DLTensor tensor = {data, {kDLCPU, 0}, rank, {code, 64, 1}, shape, NULL, 0};
  return tensor;
}

#define NUMBER(value) packed((double[]){value}, kDLFloat, 0, NULL)
#define DOUBLES(n, ...) packed((double[n]){__VA_ARGS__}, kDLFloat, 1, (int64_t[]){n})
#define INTEGERS(n, ...) packed((int64_t[n]){__VA_ARGS__}, kDLInt, 1, (int64_t[]){n})

static void constants_and_settings(void) {
  COUNT_FROM_ZERO(KOGRAD_OK, KOGRAD_ERROR_VALUE, KOGRAD_ERROR_TYPE, KOGRAD_ERROR_DEVICE,
                  KOGRAD_ERROR_INDEX, KOGRAD_ERROR_MEMORY, KOGRAD_ERROR_RUNTIME);
  COUNT_FROM_ZERO(KOGRAD_SUMMATION_REPEATABLE, KOGRAD_SUMMATION_PORTABLE, KOGRAD_SUMMATION_FASTEST);
  COUNT_FROM_ZERO(KOGRAD_MODE_AVG, KOGRAD_MODE_MIN);
  COUNT_FROM_ZERO(KOGRAD_TIES_AUTOMATIC, KOGRAD_TIES_INDEXED, KOGRAD_TIES_EVENLY);
  COUNT_FROM_ZERO(KOGRAD_METHOD_LINEAR, KOGRAD_METHOD_LOWER, KOGRAD_METHOD_HIGHER,
                  KOGRAD_METHOD_NEAREST, KOGRAD_METHOD_MIDPOINT);
  COUNT_FROM_ZERO(KOGRAD_REDUCE_ASSIGN, KOGRAD_REDUCE_ADD, KOGRAD_REDUCE_MUL, KOGRAD_REDUCE_MEAN,
                  KOGRAD_REDUCE_AMIN, KOGRAD_REDUCE_AMAX);
  COUNT_FROM_ZERO(KOGRAD_KEY_ALL, KOGRAD_KEY_SLICE, KOGRAD_KEY_INTEGER, KOGRAD_KEY_TENSOR,
                  KOGRAD_KEY_BOOL, KOGRAD_KEY_NEW_AXIS, KOGRAD_KEY_ELLIPSIS, KOGRAD_KEY_PLAN);
  EXPECT(KOGRAD_SINGLE_Q == -1 && KOGRAD_MAX_RANK == 9 && kograd_version() >= 100);

  int threads = 0;
  EXPECT(kograd_set_num_threads(1) == KOGRAD_OK);
  EXPECT(kograd_get_num_threads(&threads) == KOGRAD_OK && threads == 1);
  EXPECT(kograd_set_summation(KOGRAD_SUMMATION_PORTABLE) == KOGRAD_OK);
  EXPECT(kograd_get_summation() == KOGRAD_SUMMATION_PORTABLE);
  EXPECT(kograd_set_summation(-1) == KOGRAD_ERROR_VALUE && strlen(kograd_last_error()) > 0);
  EXPECT(kograd_release_workspace() == KOGRAD_OK);
}

static void selection(void) {
  const DLTensor x = DOUBLES(4, 7, 1, 3, 9), out = NUMBER(0), out_grad = NUMBER(2);
  const DLTensor x_grad = DOUBLES(4, 0), index = INTEGERS(2, 0), nine = NUMBER(9);
  const DLTensor count = packed((int64_t[]){0}, kDLInt, 0, NULL);
  const DLTensor position = packed((int64_t[]){0}, kDLInt, 0, NULL);
  const kograd_select_options but_9 = {.size = sizeof but_9,
                                       .mode = KOGRAD_MODE_AVG,
                                       .ties = KOGRAD_TIES_EVENLY,
                                       .method = KOGRAD_METHOD_LINEAR,
                                       .add_to_x_grad = 0,
                                       .fill_value = &nine,
                                       .mask = NULL};
  const kograd_select_options counted = {
      .size = sizeof counted, .fill_value = &nine, .count = &count};
  const int64_t axis = 0, single = KOGRAD_SINGLE_Q;
  const double q = 0.25;

  CALL(kograd_median(NULL, &x, &out, &index, &axis, 1, NULL), out, 5);
  CALL(kograd_median_grad(NULL, &x, &index, &out_grad, &x_grad, &axis, 1, NULL), x_grad, 1, 0, 1);
  CALL(kograd_nanmedian(NULL, &x, &out, &index, NULL, 0, &but_9), out, 3);
  CALL(kograd_nanmedian_grad(NULL, &x, &index, &out_grad, &x_grad, NULL, 0, &but_9), x_grad, 0, 0,
       2);
  CALL(kograd_quantile(NULL, &x, &q, single, &out, &index, NULL, 0, NULL), out, 2.5);
  CALL(kograd_quantile_grad(NULL, &q, single, &index, &out_grad, &x_grad, NULL, 0, NULL), x_grad, 0,
       0.5, 1.5);
  CALL(kograd_nanquantile(NULL, &x, &q, single, &out, &index, NULL, 0, &counted), out, 2);
  CALL(kograd_nanquantile_grad(NULL, &q, single, &index, &out_grad, &x_grad, NULL, 0, &counted),
       x_grad, 0, 1, 1);
  CALL(kograd_kth_value(NULL, &x, 2, &out, &position, NULL, 0, NULL), out, 7);
  CALL(kograd_kth_value_grad(NULL, &position, &out_grad, &x_grad, NULL, 0, NULL), x_grad, 2, 0, 0);
}

static void scatter(void) {
  const DLTensor x = DOUBLES(4, 7, 1, 3, 9), value = DOUBLES(3, 10, 20, 30);
  const DLTensor index = INTEGERS(3, 2, 0, 2), four = DOUBLES(4, 0), three = DOUBLES(3, 0);
  kograd_scatter_options add = {.size = sizeof add,
                                .reduce = KOGRAD_REDUCE_ADD,
                                .exclude_self = 0,
                                .no_broadcast = 0,
                                .add_to_x_grad = 0,
                                .add_to_value_grad = 0};

  CALL(kograd_put_along_axis(NULL, &x, &index, &value, &four, 0, &add), four, 27, 1, 43, 9);
  CALL(kograd_take_along_axis_grad(NULL, &index, &value, &four, 0, NULL), four, 20, 0, 40, 0);
  CALL(kograd_put_along_axis_grad(NULL, NULL, &index, NULL, &four, NULL, &three, 0, &add), three,
       40, 20, 40);
  CALL(kograd_take_along_axis(NULL, &x, &index, &three, 0, NULL), three, 3, 7, 3);

  const kograd_key_item key = {.kind = KOGRAD_KEY_TENSOR, .tensor = &index};
  CALL(kograd_index_put(NULL, &x, &key, 1, &value, &four, &add), four, 27, 1, 43, 9);
  CALL(kograd_index_put_grad(NULL, &key, 1, &x, &four, &three, NULL), three, 0, 7, 3);
  CALL(kograd_index_get(NULL, &x, &key, 1, &three, NULL), three, 3, 7, 3);
  CALL(kograd_index_get_grad(NULL, &key, 1, &value, &four, NULL), four, 20, 0, 40, 0);

  const kograd_key_item slice = {
      .kind = KOGRAD_KEY_SLICE, .start = 1, .stop = KOGRAD_NO_BOUND, .step = 2};
  int64_t shape[KOGRAD_MAX_RANK] = {0};
  int rank = 0;
  EXPECT(kograd_indexed_shape(NULL, &x, &slice, 1, shape, &rank) == KOGRAD_OK);
  EXPECT(rank == 1 && shape[0] == 2);

  kograd_scatter_plan* plan = NULL;
  EXPECT(kograd_scatter_plan_create(NULL, &index, x.shape, 1, 0, &plan) == KOGRAD_OK);
  EXPECT(kograd_scatter_plan_bytes(plan) > 0);
  add.plan = plan;
  CALL(kograd_put_along_axis(NULL, &x, NULL, &value, &four, 0, &add), four, 27, 1, 43, 9);
  kograd_scatter_plan_destroy(plan);
}

static void kronecker(void) {
  const DLTensor x = DOUBLES(2, 1, 2), y = DOUBLES(2, 1, 10);
  const DLTensor four = DOUBLES(4, 7, 1, 3, 9), two = DOUBLES(2, 0);
  const kograd_kron_options options = {
      .size = sizeof options, .add_to_x_grad = 1, .add_to_y_grad = 0};
  CALL(kograd_kron_grad(NULL, &x, &y, &four, &two, NULL, &options), two, 17, 93);
  CALL(kograd_kron(NULL, &x, &y, &four, NULL), four, 1, 10, 2, 20);

  const DLTensor matrix = packed((double[]){7, 1, 3, 9}, kDLFloat, 2, (int64_t[]){2, 2});
  const DLTensor matrix_grad = packed((double[4]){0}, kDLFloat, 2, matrix.shape);
  const kograd_kron_factor factor = {
      .matrix = &matrix, .transpose = 1, .conjugate = 0, .grad = &matrix_grad, .add_to_grad = 0};
  const kograd_kron_apply_options again = {
      .size = sizeof again, .axis = 0, .transpose = 1, .conjugate = 0, .add_to_x_grad = 0};
  CALL(kograd_kron_apply(NULL, &factor, 1, &x, &two, &again), two, 9, 21);
  CALL(kograd_kron_apply_grad(NULL, &factor, 1, &x, &y, &two, &again), matrix_grad, 1, 2, 10, 20);
}

int main(void) {
  constants_and_settings();
  selection();
  scatter();
  kronecker();
  return failures == 0 ? 0 : 1;
}
