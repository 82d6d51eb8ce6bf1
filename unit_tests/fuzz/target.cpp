/// \file
/// The libFuzzer target. An input is the decisions for one call of the C interface.
#include "fuzz/trial.hpp"

#include <kograd/config.hpp>

namespace kograd::fuzz {
namespace {

void try_settings(Trial& trial) {
  const int before = kograd_get_summation();
  const int summation = trial.option(3);
  const bool is_set = kograd_set_summation(summation) == KOGRAD_OK;
  require(kograd_get_summation() == (is_set ? summation : before), "the summation is kept");
  if (trial.errs()) {
    int threads = 0;
    kograd_set_num_threads(trial.option(2 * pool_size));
    require(kograd_get_num_threads(&threads) == KOGRAD_OK && threads >= 1 && threads <= pool_size,
            "no more threads are used than the pool has");
    require(kograd_version() == KOGRAD_VERSION, "the version is that of the header");
  }
  // A workspace that an earlier call has grown would hide an access past its end.
  require(kograd_release_workspace() == KOGRAD_OK, "the workspace can be released");
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  int threads = 0;
  kograd_set_num_threads(pool_size);
  require(kograd_get_num_threads(&threads) == KOGRAD_OK && threads == pool_size, "the pool starts");
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer's name
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, const std::size_t size) {
  Trial trial({bytes, size});
  try_settings(trial);
  try {
    trial.among({try_selection, try_selection, try_selection, try_along_axis, try_along_axis,
                 try_key, try_key, try_kron, try_kron_apply})(trial);
  } catch (const TooLarge&) {
    return 0;
  }
  return 0;
}

}  // namespace kograd::fuzz
