/// \file
/// Context: an execution space instance with a workspace and settings of its own.
#pragma once

#include <kograd/config.hpp>
#include <kograd/summation.hpp>

#include <Kokkos_Core.hpp>

#include <cstddef>
#include <memory>

namespace kograd {

template <class ExecSpace>
class Context;

namespace impl {

template <class ExecSpace>
struct Resources;

template <class ExecSpace>
class Call;

/// Has the calls of a host Context use at most `threads` of its pool. A Context on Serial then
/// stands for a pool too, and gives the bits of one.
template <class ExecSpace>
void limit_threads(const Context<ExecSpace>& context, int threads);

template <class ExecSpace>
inline constexpr bool is_compiled_space = false;

#define KOGRAD_MARK_COMPILED(Space) \
  template <>                       \
  inline constexpr bool is_compiled_space<Space> = true;
KOGRAD_FOR_EACH_SPACE(KOGRAD_MARK_COMPILED)
#undef KOGRAD_MARK_COMPILED

/// A Context over the workspace that the library keeps for a bare instance.
template <class ExecSpace>
Context<ExecSpace> context_of_instance(const ExecSpace& space);

}  // namespace impl

/// Stands in for the execution space instance in any operator. It is a shared handle, for one
/// thread at a time: copies have the same workspace and settings. Like a View, it must be
/// destroyed before `Kokkos::finalize`.
template <class ExecSpace>
class Context {
  static_assert(Kokkos::is_execution_space<ExecSpace>::value,
                "kograd: the first argument must be an execution space instance or a Context");
  static_assert(impl::is_compiled_space<ExecSpace>,
                "kograd: this execution space is not in this build; add it to KOGRAD_SPACES");

 public:
  using execution_space = ExecSpace;

  /// Allocates nothing on the device: the workspace grows when a call needs it.
  explicit Context(const ExecSpace& space);

  const ExecSpace& space() const { return space_; }

  /// From now on calls do not wait for the device to report a bad index; `check` reports it.
  /// The outputs of a call with a bad index, those updated in place or given to `add_to` too, are
  /// then unspecified.
  void defer_index_errors(bool defer = true) const;

  /// How the scatter and gather operators take floating sums from now on.
  /// \throws std::invalid_argument for a value that is no Summation.
  void set_summation(Summation summation) const;
  Summation summation() const;

  /// Waits for the work queued on `space()`.
  /// \throws std::out_of_range for the first call with a bad index since the last report.
  void check() const;

  /// The size of the workspace now.
  std::size_t workspace_bytes() const;

  /// Waits for the work queued on `space()` and frees the workspace. The Context stays usable.
  void release_workspace() const;

 private:
  friend class impl::Call<ExecSpace>;
  friend void impl::limit_threads<ExecSpace>(const Context&, int);
  friend Context impl::context_of_instance<ExecSpace>(const ExecSpace&);

  Context(const ExecSpace& space, std::shared_ptr<impl::Resources<ExecSpace>> resources);

  ExecSpace space_;
  std::shared_ptr<impl::Resources<ExecSpace>> resources_;
};

/// Frees the workspaces that the library keeps for bare execution space instances (the 64 of each
/// space that were used last), which may wait for the device. `Kokkos::finalize` does the same.
void release_workspace();

}  // namespace kograd
