! A program that uses every public name of Fortran, with its keywords, as a release offered it. Add to
! it, but change no line to make it compile or pass: that would break users' programs too.
program public_names
  use kograd
  implicit none

  type(c_ptr), parameter :: host = c_null_ptr
  integer(c_int64_t), parameter :: zero = 0, single = KOGRAD_SINGLE_Q
  real(c_double), target :: values(4) = [7, 1, 3, 9], four(4), three(3), two(2), one
  type(kograd_tensor), target :: x, out4, out3, out2, out

  call kograd_wrap(tensor=x, array=values)
  call kograd_wrap(out4, four)
  call kograd_wrap(out3, three)
  call kograd_wrap(out2, two)
  call kograd_wrap(out, one)
  call constants_and_settings()
  call selection()
  call scatter()
  call kronecker()

contains

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status /= KOGRAD_OK) error stop kograd_error_message()
  end subroutine

  subroutine expect(got, wanted)
    real(c_double), intent(in) :: got(:)
    integer, intent(in) :: wanted(:)
    if (.not. all(abs(got - wanted) <= 0)) error stop "a result is wrong"
  end subroutine

  subroutine count_from_zero(constants)
    integer(c_int), intent(in) :: constants(:)
    integer :: i
    if (any(constants /= [(i, i=0, size(constants) - 1)])) error stop "a constant has changed"
  end subroutine

  subroutine constants_and_settings()
    integer(c_int) :: threads

    call count_from_zero([KOGRAD_OK, KOGRAD_ERROR_VALUE, KOGRAD_ERROR_TYPE, KOGRAD_ERROR_DEVICE, &
      KOGRAD_ERROR_INDEX, KOGRAD_ERROR_MEMORY, KOGRAD_ERROR_RUNTIME])
    call count_from_zero([KOGRAD_SUMMATION_REPEATABLE, KOGRAD_SUMMATION_PORTABLE, &
      KOGRAD_SUMMATION_FASTEST])
    call count_from_zero([KOGRAD_MODE_AVG, KOGRAD_MODE_MIN])
    call count_from_zero([KOGRAD_TIES_AUTOMATIC, KOGRAD_TIES_INDEXED, KOGRAD_TIES_EVENLY])
    call count_from_zero([KOGRAD_METHOD_LINEAR, KOGRAD_METHOD_LOWER, KOGRAD_METHOD_HIGHER, &
      KOGRAD_METHOD_NEAREST, KOGRAD_METHOD_MIDPOINT])
    call count_from_zero([KOGRAD_REDUCE_ASSIGN, KOGRAD_REDUCE_ADD, KOGRAD_REDUCE_MUL, &
      KOGRAD_REDUCE_MEAN, KOGRAD_REDUCE_AMIN, KOGRAD_REDUCE_AMAX])
    call count_from_zero([KOGRAD_KEY_ALL, KOGRAD_KEY_SLICE, KOGRAD_KEY_INTEGER, KOGRAD_KEY_TENSOR, &
      KOGRAD_KEY_BOOL, KOGRAD_KEY_NEW_AXIS, KOGRAD_KEY_ELLIPSIS, KOGRAD_KEY_PLAN])

    if (kograd_version() < 100) error stop "wrong version"
    call check(kograd_set_num_threads(count=1))
    call check(kograd_get_num_threads(count=threads))
    call check(kograd_set_summation(summation=KOGRAD_SUMMATION_PORTABLE))
    if (kograd_get_summation() /= KOGRAD_SUMMATION_PORTABLE) error stop "wrong summation"
    call check(kograd_release_workspace())
    if (threads /= 1) error stop "wrong number of threads"

    if (.not. (c_associated(x%data) .and. c_associated(x%shape) .and. c_associated(x%strides))) then
      error stop "a null pointer"
    end if
    if (any([x%device_type, x%device_id, x%ndim, int(x%code), int(x%bits), int(x%lanes)] &
      /= [1, 0, 1, 2, 64, 1])) error stop "wrong device or type"
    if (any([x%byte_offset, x%extent_list(1), x%stride_list(1)] /= [0, 4, 1])) then
      error stop "wrong layout"
    end if
  end subroutine

  subroutine selection()
    real(c_double), target :: four_times = 4, nine = 9
    integer(c_int64_t), target :: positions(2), valid, position
    type(kograd_tensor), target :: g, fill, pair, counts, place
    type(kograd_select_options) :: plain, but_9

    call kograd_wrap(g, four_times)
    call kograd_wrap(fill, nine)
    call kograd_wrap(pair, positions)
    call kograd_wrap(counts, valid)
    call kograd_wrap(place, position)
    but_9 = kograd_select_options(size=plain%size, mode=0, ties=0, method=0, add_to_x_grad=0, &
      fill_value=c_loc(fill), mask=c_null_ptr)

    call check(kograd_median(stream=host, x=x, out=out, index=pair, axes=[zero], axis_count=1, &
      options=plain))
    call check(kograd_median_grad(stream=host, x=x, index=pair, out_grad=g, x_grad=out4, &
      axes=[zero], axis_count=1, options=plain))
    call expect([one, four], [5, 2, 0, 2, 0])
    call check(kograd_nanmedian(host, x, out, pair, [zero], 1, but_9))
    call check(kograd_nanmedian_grad(host, x, pair, g, out4, [zero], 1, but_9))
    call expect([one, four], [3, 0, 0, 4, 0])

    call check(kograd_quantile(stream=host, x=x, q=[0.25d0], q_count=single, out=out, index=pair, &
      axes=[zero], axis_count=1, options=plain))
    call check(kograd_quantile_grad(stream=host, q=[0.25d0], q_count=single, index=pair, &
      out_grad=g, x_grad=out4, axes=[zero], axis_count=1, options=plain))
    call expect([2 * one, four], [5, 0, 1, 3, 0])
    but_9%count = c_loc(counts)
    call check(kograd_nanquantile(host, x, [0.25d0], single, out, pair, [zero], 1, but_9))
    call check(kograd_nanquantile_grad(host, [0.25d0], single, pair, g, out4, [zero], 1, but_9))
    call expect([one, four], [2, 0, 2, 2, 0])

    call check(kograd_kth_value(stream=host, x=x, k=zero + 2, out=out, index=place, axes=[zero], &
      axis_count=1, options=plain))
    call check(kograd_kth_value_grad(stream=host, index=place, out_grad=g, x_grad=out4, &
      axes=[zero], axis_count=1, options=plain))
    call expect([one, four], [7, 4, 0, 0, 0])
  end subroutine

  subroutine scatter()
    real(c_double), target :: added(3) = [10, 20, 30]
    integer(c_int64_t), target :: coordinates(3) = [2, 0, 2]
    type(kograd_tensor), target :: v, at
    type(kograd_scatter_options) :: plain, add
    type(kograd_key_item) :: key(1)
    integer(c_int64_t) :: extents(KOGRAD_MAX_RANK)
    integer(c_int) :: axes

    call kograd_wrap(v, added)
    call kograd_wrap(at, coordinates)
    add = kograd_scatter_options(size=plain%size, reduce=KOGRAD_REDUCE_ADD, exclude_self=0, &
      no_broadcast=0, add_to_x_grad=0, add_to_value_grad=0)

    call check(kograd_put_along_axis(stream=host, x=x, index=at, value=v, out=out4, axis=zero, &
      options=add))
    call check(kograd_take_along_axis(stream=host, x=x, index=at, out=out3, axis=zero, &
      options=plain))
    call expect([four, three], [27, 1, 43, 9, 3, 7, 3])
    call check(kograd_put_along_axis_grad(stream=host, x=x, index=at, value=v, out_grad=x, &
      x_grad=out4, value_grad=out3, axis=zero, options=plain))
    call check(kograd_take_along_axis_grad(stream=host, index=at, out_grad=v, x_grad=out4, &
      axis=zero, options=plain))
    call expect([four, three], [20, 0, 40, 0, 0, 7, 3])

    key = kograd_key_item(kind=KOGRAD_KEY_TENSOR, tensor=c_loc(at))
    call check(kograd_index_put(stream=host, x=x, key=key, item_count=1, value=v, out=out4, &
      options=add))
    call check(kograd_index_get(stream=host, x=x, key=key, item_count=1, out=out3, options=plain))
    call expect([four, three], [27, 1, 43, 9, 3, 7, 3])
    call check(kograd_index_put_grad(stream=host, key=key, item_count=1, out_grad=x, x_grad=out4, &
      value_grad=out3, options=plain))
    call check(kograd_index_get_grad(stream=host, key=key, item_count=1, out_grad=v, x_grad=out4, &
      options=plain))
    call expect([four, three], [20, 0, 40, 0, 0, 7, 3])

    key = kograd_key_item(kind=KOGRAD_KEY_SLICE, start=1, stop=KOGRAD_NO_BOUND, step=2)
    call check(kograd_indexed_shape(stream=host, x=x, key=key, item_count=1, shape=extents, &
      rank=axes))
    if (axes /= 1 .or. extents(1) /= 2) error stop "wrong shape"

    call check(kograd_scatter_plan_create(stream=host, index=at, x_shape=[zero + 4], x_rank=1, &
      axis=zero, plan=add%plan))
    if (kograd_scatter_plan_bytes(plan=add%plan) == 0) error stop "an empty plan"
    call check(kograd_put_along_axis(host, x, value=v, out=out4, axis=zero, options=add))
    call expect(four, [27, 1, 43, 9])
    call kograd_scatter_plan_destroy(plan=add%plan)
  end subroutine

  subroutine kronecker()
    real(c_double), target :: left(2) = [1, 2], right(2) = [1, 10], right_grad(2)
    real(c_double), target :: square(2, 2) = reshape([7, 3, 1, 9], [2, 2]), square_grad(2, 2)
    type(kograd_tensor), target :: a, b, b_grad, m, m_grad
    type(kograd_kron_options) :: plain
    type(kograd_kron_apply_options) :: again
    type(kograd_kron_factor) :: factors(1)

    call kograd_wrap(a, left)
    call kograd_wrap(b, right)
    call kograd_wrap(b_grad, right_grad)
    call check(kograd_kron(stream=host, x=a, y=b, out=out4, options=plain))
    call check(kograd_kron_grad(stream=host, x=a, y=b, out_grad=x, x_grad=out2, y_grad=b_grad, &
      options=kograd_kron_options(size=plain%size, add_to_x_grad=0, add_to_y_grad=0)))
    call expect([four, two, right_grad], [1, 10, 2, 20, 17, 93, 13, 19])

    call kograd_wrap(m, square)
    call kograd_wrap(m_grad, square_grad)
    factors = kograd_kron_factor(matrix=c_loc(m), transpose=1, conjugate=0, grad=c_loc(m_grad), &
      add_to_grad=0)
    again = kograd_kron_apply_options(axis=0, transpose=1, conjugate=0, add_to_x_grad=0)
    call check(kograd_kron_apply(stream=host, factors=factors, factor_count=1, x=a, out=out2, &
      options=again))
    call expect(two, [9, 21])
    call check(kograd_kron_apply_grad(stream=host, factors=factors, factor_count=1, x=a, &
      out_grad=b, x_grad=out2, options=again))
    call expect([two, square_grad], [37, 91, 1, 10, 2, 20])
  end subroutine
end program
