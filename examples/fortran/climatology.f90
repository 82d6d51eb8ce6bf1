! Statistics over time of a field (x, y, time), and an assembly, on Fortran's own arrays.
! Each result is checked against a plain loop, or against its known value.
program climatology
  use kograd
  implicit none

  integer, parameter :: nx = 4, ny = 3, nt = 5
  integer(c_int64_t), parameter :: time_axis(1) = [2]
  real(c_double), target :: field(nx, ny, nt)
  integer :: i, j, t

  ! At each point, the base value plus 0 to 4 in a shuffled order.
  do concurrent(i=1:nx, j=1:ny, t=1:nt)
    field(i, j, t) = base(i, j) + mod(2 * t + i, nt)
  end do

  call median_over_time()
  call quartiles_of_a_section()
  call assemble()
  call apply_factors()
  call show_an_error()

contains

  pure real(c_double) function base(i, j)
    integer, intent(in) :: i, j
    base = 10 * i + 100 * j
  end function

  subroutine check(status)
    integer(c_int), intent(in) :: status
    if (status /= KOGRAD_OK) error stop kograd_error_message()
  end subroutine

  subroutine expect(what, got, wanted)
    character(*), intent(in) :: what
    real(c_double), intent(in) :: got(:), wanted(:)
    if (.not. all(abs(got - wanted) <= 0)) error stop "wrong " // what
    print '(a, *(1x, f0.1))', what, got(:min(size(got), 4))
  end subroutine

  subroutine median_over_time()
    real(c_double), target :: median(nx, ny)
    type(kograd_tensor), target :: x, out

    call kograd_wrap(x, field)
    call kograd_wrap(out, median)
    call check(kograd_median(c_null_ptr, x, out, axes=time_axis, axis_count=1))
    call expect("median", [median], [((base(i, j) + 2, i=1, nx), j=1, ny)])
  end subroutine

  ! Every second x, backwards.
  subroutine quartiles_of_a_section()
    real(c_double), target :: quartiles(2, nx / 2, ny)
    integer(c_int64_t), target :: valid(nx / 2, ny)
    type(kograd_tensor), target :: x, out, counts
    type(kograd_select_options) :: options

    call kograd_wrap(x, field(nx:1:-2, :, :))
    call kograd_wrap(out, quartiles)
    call kograd_wrap(counts, valid)
    options%count = c_loc(counts)
    call check(kograd_nanquantile(c_null_ptr, x, [0.25d0, 0.75d0], 2_c_int64_t, out, &
      axes=time_axis, axis_count=1, options=options))
    call expect("quartiles", [quartiles], [((base(i, j) + [1, 3], i=nx, 1, -2), j=1, ny)])
    if (any(valid /= nt)) error stop "wrong count"
  end subroutine

  ! Adds each edge's load to its node, in place.
  subroutine assemble()
    real(c_double), target :: total(3), load(4)
    integer(c_int32_t), target :: node(4)
    type(kograd_tensor), target :: x, nodes, loads

    total = 100
    load = [1, 2, 4, 8]
    node = [2, 0, 2, 2]
    call kograd_wrap(x, total)
    call kograd_wrap(nodes, node)
    call kograd_wrap(loads, load)
    call check(kograd_put_along_axis(c_null_ptr, x, nodes, loads, x, 0_c_int64_t, &
      kograd_scatter_options(reduce=KOGRAD_REDUCE_ADD)))
    call expect("assembly", total, [102d0, 100d0, 113d0])
  end subroutine

  ! The Kronecker product of a matrix with its transpose: formed, and applied without forming it.
  subroutine apply_factors()
    real(c_double), target :: a(2, 3), a_transposed(3, 2), formed(6, 6), vector(6), applied(6)
    type(kograd_tensor), target :: left, right, whole, x, out

    a = reshape([(i, i=1, 6)], shape(a))
    a_transposed = transpose(a)
    vector = [(i, i=1, 6)]
    call kograd_wrap(left, a)
    call kograd_wrap(right, a_transposed)
    call kograd_wrap(whole, formed)
    call kograd_wrap(x, vector)
    call kograd_wrap(out, applied)
    call check(kograd_kron(c_null_ptr, left, right, whole, kograd_kron_options()))
    call check(kograd_kron_apply(c_null_ptr, [kograd_kron_factor(c_loc(left)), &
      kograd_kron_factor(c_loc(left), transpose=1)], 2, x, out, kograd_kron_apply_options()))
    call expect("product", applied, matmul(formed, vector))
  end subroutine

  subroutine show_an_error()
    real(c_double), target :: too_short(2)
    type(kograd_tensor), target :: x, out

    call kograd_wrap(x, field)
    call kograd_wrap(out, too_short)
    if (kograd_median(c_null_ptr, x, out, axes=time_axis, axis_count=1) /= KOGRAD_ERROR_VALUE) then
      error stop "a wrong shape was accepted"
    end if
    print '(a)', kograd_error_message()
  end subroutine
end program
