/// \file
/// Finds out whether the workspace can hold every step of a call, before the first one writes.
#pragma once

namespace kograd::impl {

/// While it is set, this thread launches nothing: `Teams::launch` and `cpu::ThreadGroup::for_each`
/// return at once. So a step must touch tensors and workspace only in its kernels.
inline thread_local bool is_rehearsing = false;

/// Runs `steps()` without their kernels. They plan and ask for workspace as they will in earnest,
/// so a lack of memory throws now, and not after a tensor that must survive it has changed.
template <class Steps>
void rehearse(const Steps& steps) {
  struct Scope {
    Scope() { is_rehearsing = true; }
    ~Scope() { is_rehearsing = false; }
  } const scope;
  steps();
}

}  // namespace kograd::impl
