! Interfaces to kograd/kograd.h, which documents each function. Compile kograd_wrap.c with it.
!
! A Fortran array keeps its shape and is not copied. Axes, indices and positions count from 0, so
! axis 0 is the first dimension. An argument that may be null in C is optional here.
module kograd
  use, intrinsic :: iso_c_binding
  implicit none

  integer(c_int), parameter :: KOGRAD_OK = 0, KOGRAD_ERROR_VALUE = 1, KOGRAD_ERROR_TYPE = 2, &
    KOGRAD_ERROR_DEVICE = 3, KOGRAD_ERROR_INDEX = 4, KOGRAD_ERROR_MEMORY = 5, &
    KOGRAD_ERROR_RUNTIME = 6
  integer(c_int), parameter :: KOGRAD_SUMMATION_REPEATABLE = 0, KOGRAD_SUMMATION_PORTABLE = 1, &
    KOGRAD_SUMMATION_FASTEST = 2
  integer(c_int), parameter :: KOGRAD_MODE_AVG = 0, KOGRAD_MODE_MIN = 1
  integer(c_int), parameter :: KOGRAD_TIES_AUTOMATIC = 0, KOGRAD_TIES_INDEXED = 1, &
    KOGRAD_TIES_EVENLY = 2
  integer(c_int), parameter :: KOGRAD_METHOD_LINEAR = 0, KOGRAD_METHOD_LOWER = 1, &
    KOGRAD_METHOD_HIGHER = 2, KOGRAD_METHOD_NEAREST = 3, KOGRAD_METHOD_MIDPOINT = 4
  integer(c_int), parameter :: KOGRAD_SINGLE_Q = -1
  integer(c_int), parameter :: KOGRAD_REDUCE_ASSIGN = 0, KOGRAD_REDUCE_ADD = 1, &
    KOGRAD_REDUCE_MUL = 2, KOGRAD_REDUCE_MEAN = 3, KOGRAD_REDUCE_AMIN = 4, &
    KOGRAD_REDUCE_AMAX = 5
  integer(c_int), parameter :: KOGRAD_KEY_ALL = 0, KOGRAD_KEY_SLICE = 1, KOGRAD_KEY_INTEGER = 2, &
    KOGRAD_KEY_TENSOR = 3, KOGRAD_KEY_BOOL = 4, KOGRAD_KEY_NEW_AXIS = 5, KOGRAD_KEY_ELLIPSIS = 6, &
    KOGRAD_KEY_PLAN = 7
  integer(c_int), parameter :: KOGRAD_MAX_RANK = 9
  integer(c_int64_t), parameter :: KOGRAD_NO_BOUND = ibset(0_c_int64_t, 63)

  integer(c_size_t), parameter, private :: word = c_sizeof(0_c_intptr_t)

  ! A DLTensor, followed by the lists that it points to. So it must be a target, and is not to be
  ! copied. For an array on a GPU, change data, device_type and device_id after kograd_wrap.
  type, bind(c) :: kograd_tensor
    type(c_ptr) :: data
    integer(c_int32_t) :: device_type, device_id, ndim
    integer(c_int8_t) :: code, bits
    integer(c_int16_t) :: lanes
    type(c_ptr) :: shape, strides
    integer(c_int64_t) :: byte_offset
    integer(c_int64_t) :: extent_list(KOGRAD_MAX_RANK + 1), stride_list(KOGRAD_MAX_RANK + 1)
  end type

  ! In these, a pointer to a tensor is the c_loc of a kograd_tensor.
  type, bind(c) :: kograd_select_options
    integer(c_size_t) :: size = 4 * word + 16
    integer(c_int32_t) :: mode = 0, ties = 0, method = 0, add_to_x_grad = 0
    type(c_ptr) :: fill_value = c_null_ptr, mask = c_null_ptr, count = c_null_ptr
  end type

  type, bind(c) :: kograd_scatter_options
    integer(c_size_t) :: size = 3 * word + 16
    integer(c_int32_t) :: reduce = 0, exclude_self = 0, no_broadcast = 0
    integer(c_int32_t) :: add_to_x_grad = 0, add_to_value_grad = 0
    type(c_ptr) :: plan = c_null_ptr
  end type

  type, bind(c) :: kograd_key_item
    integer(c_int32_t) :: kind = KOGRAD_KEY_ALL
    integer(c_int64_t) :: start = KOGRAD_NO_BOUND, stop = KOGRAD_NO_BOUND, step = 1
    type(c_ptr) :: tensor = c_null_ptr
  end type

  type, bind(c) :: kograd_kron_options
    integer(c_size_t) :: size = word + 8
    integer(c_int32_t) :: add_to_x_grad = 0, add_to_y_grad = 0
  end type

  type, bind(c) :: kograd_kron_factor
    type(c_ptr) :: matrix = c_null_ptr
    integer(c_int32_t) :: transpose = 0, conjugate = 0
    type(c_ptr) :: grad = c_null_ptr
    integer(c_int32_t) :: add_to_grad = 0
  end type

  type, bind(c) :: kograd_kron_apply_options
    integer(c_size_t) :: size = word + 16
    integer(c_int32_t) :: axis = 0, transpose = 0, conjugate = 0, add_to_x_grad = 0
  end type

  interface
    ! Describes an array or a section of one, of any rank. It must be a target.
    subroutine kograd_wrap(tensor, array) bind(c)
      import
      type(kograd_tensor), intent(out), target :: tensor
      type(*), dimension(..), target :: array
    end subroutine

    integer(c_int) function kograd_version() bind(c)
      import
    end function

    integer(c_int) function kograd_set_summation(summation) bind(c)
      import
      integer(c_int), value :: summation
    end function

    integer(c_int) function kograd_get_summation() bind(c)
      import
    end function

    integer(c_int) function kograd_set_num_threads(count) bind(c)
      import
      integer(c_int), value :: count
    end function

    integer(c_int) function kograd_get_num_threads(count) bind(c)
      import
      integer(c_int), intent(out) :: count
    end function

    integer(c_int) function kograd_release_workspace() bind(c)
      import
    end function

    integer(c_int) function kograd_median(stream, x, out, index, axes, axis_count, options) &
      bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x, out, index
      integer(c_int64_t), intent(in), optional :: axes(*)
      integer(c_int), value :: axis_count
      type(kograd_select_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_median_grad(stream, x, index, out_grad, x_grad, axes, &
      axis_count, options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x, index, out_grad, x_grad
      integer(c_int64_t), intent(in), optional :: axes(*)
      integer(c_int), value :: axis_count
      type(kograd_select_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_quantile(stream, x, q, q_count, out, index, axes, axis_count, &
      options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x, out, index
      real(c_double), intent(in) :: q(*)
      integer(c_int64_t), value :: q_count
      integer(c_int64_t), intent(in), optional :: axes(*)
      integer(c_int), value :: axis_count
      type(kograd_select_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_quantile_grad(stream, q, q_count, index, out_grad, x_grad, &
      axes, axis_count, options) bind(c)
      import
      type(c_ptr), value :: stream
      real(c_double), intent(in) :: q(*)
      integer(c_int64_t), value :: q_count
      type(kograd_tensor), optional :: index, out_grad, x_grad
      integer(c_int64_t), intent(in), optional :: axes(*)
      integer(c_int), value :: axis_count
      type(kograd_select_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_kth_value(stream, x, k, out, index, axes, axis_count, &
      options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x, out, index
      integer(c_int64_t), value :: k
      integer(c_int64_t), intent(in), optional :: axes(*)
      integer(c_int), value :: axis_count
      type(kograd_select_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_kth_value_grad(stream, index, out_grad, x_grad, axes, &
      axis_count, options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: index, out_grad, x_grad
      integer(c_int64_t), intent(in), optional :: axes(*)
      integer(c_int), value :: axis_count
      type(kograd_select_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_scatter_plan_create(stream, index, x_shape, x_rank, axis, &
      plan) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: index
      integer(c_int64_t), intent(in), optional :: x_shape(*)
      integer(c_int), value :: x_rank
      integer(c_int64_t), value :: axis
      type(c_ptr), intent(out) :: plan
    end function

    subroutine kograd_scatter_plan_destroy(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end subroutine

    integer(c_size_t) function kograd_scatter_plan_bytes(plan) bind(c)
      import
      type(c_ptr), value :: plan
    end function

    integer(c_int) function kograd_put_along_axis(stream, x, index, value, out, axis, options) &
      bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x, index, value, out
      integer(c_int64_t), value :: axis
      type(kograd_scatter_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_put_along_axis_grad(stream, x, index, value, out_grad, &
      x_grad, value_grad, axis, options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x, index, value, out_grad, x_grad, value_grad
      integer(c_int64_t), value :: axis
      type(kograd_scatter_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_take_along_axis(stream, x, index, out, axis, options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x, index, out
      integer(c_int64_t), value :: axis
      type(kograd_scatter_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_take_along_axis_grad(stream, index, out_grad, x_grad, axis, &
      options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: index, out_grad, x_grad
      integer(c_int64_t), value :: axis
      type(kograd_scatter_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_indexed_shape(stream, x, key, item_count, shape, rank) &
      bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x
      type(kograd_key_item), intent(in) :: key(*)
      integer(c_int), value :: item_count
      integer(c_int64_t), intent(out) :: shape(*)
      integer(c_int), intent(out) :: rank
    end function

    integer(c_int) function kograd_index_put(stream, x, key, item_count, value, out, options) &
      bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x, value, out
      type(kograd_key_item), intent(in) :: key(*)
      integer(c_int), value :: item_count
      type(kograd_scatter_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_index_put_grad(stream, key, item_count, out_grad, x_grad, &
      value_grad, options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_key_item), intent(in) :: key(*)
      integer(c_int), value :: item_count
      type(kograd_tensor), optional :: out_grad, x_grad, value_grad
      type(kograd_scatter_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_index_get(stream, x, key, item_count, out, options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x, out
      type(kograd_key_item), intent(in) :: key(*)
      integer(c_int), value :: item_count
      type(kograd_scatter_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_index_get_grad(stream, key, item_count, out_grad, x_grad, &
      options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_key_item), intent(in) :: key(*)
      integer(c_int), value :: item_count
      type(kograd_tensor), optional :: out_grad, x_grad
      type(kograd_scatter_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_kron(stream, x, y, out, options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x, y, out
      type(kograd_kron_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_kron_grad(stream, x, y, out_grad, x_grad, y_grad, options) &
      bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_tensor), optional :: x, y, out_grad, x_grad, y_grad
      type(kograd_kron_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_kron_apply(stream, factors, factor_count, x, out, options) &
      bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_kron_factor), intent(in) :: factors(*)
      integer(c_int), value :: factor_count
      type(kograd_tensor), optional :: x, out
      type(kograd_kron_apply_options), intent(in), optional :: options
    end function

    integer(c_int) function kograd_kron_apply_grad(stream, factors, factor_count, x, out_grad, &
      x_grad, options) bind(c)
      import
      type(c_ptr), value :: stream
      type(kograd_kron_factor), intent(in) :: factors(*)
      integer(c_int), value :: factor_count
      type(kograd_tensor), optional :: x, out_grad, x_grad
      type(kograd_kron_apply_options), intent(in), optional :: options
    end function
  end interface

  procedure(kograd_median), bind(c) :: kograd_nanmedian
  procedure(kograd_median_grad), bind(c) :: kograd_nanmedian_grad
  procedure(kograd_quantile), bind(c) :: kograd_nanquantile
  procedure(kograd_quantile_grad), bind(c) :: kograd_nanquantile_grad

contains

  ! The message of this thread's last failed call.
  function kograd_error_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    interface
      type(c_ptr) function kograd_last_error() bind(c)
        import
      end function

      integer(c_size_t) function strlen(text) bind(c)
        import
        type(c_ptr), value :: text
      end function
    end interface

    call c_f_pointer(kograd_last_error(), letters, [strlen(kograd_last_error())])
    allocate (character(size(letters)) :: message)
    if (size(letters) > 0) message = transfer(letters, message)
  end function
end module
