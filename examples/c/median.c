#include <kograd/kograd.h>
#include <stdio.h>

static DLTensor on_cpu(void* data, DLDataTypeCode code, int rank, int64_t* shape) {
  const DLTensor tensor = {
      .data = data, .device = {kDLCPU, 0}, .ndim = rank, .dtype = {code, 64, 1}, .shape = shape};
  return tensor;  // Without strides it is packed and row-major.
}

int main(void) {
  double values[2][4] = {{7, 1, 3, 9}, {2, -999, 6, 8}}, medians[2], missing = -999;
  int64_t shape[] = {2, 4}, counts[2], axis = 1;
  const DLTensor x = on_cpu(values, kDLFloat, 2, shape), out = on_cpu(medians, kDLFloat, 1, shape);
  const DLTensor fill = on_cpu(&missing, kDLFloat, 0, NULL),
                 count = on_cpu(counts, kDLInt, 1, shape);

  const kograd_select_options options = {
      .size = sizeof options, .fill_value = &fill, .count = &count};
  if (kograd_nanmedian(NULL, &x, &out, NULL, &axis, 1, &options) != KOGRAD_OK) {
    fprintf(stderr, "%s\n", kograd_last_error());
    return 1;
  }
  printf("medians %g %g of %d and %d values\n", medians[0], medians[1], (int)counts[0],
         (int)counts[1]);  // 5 6 of 4 and 3
  return 0;
}
