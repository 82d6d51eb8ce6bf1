#include "gpu/launchers_for.hpp"

#ifdef KOGRAD_TEST_COMPILES_REGIMES
#include "gpu/all_regimes.hpp"
#endif

namespace kograd::test {

const Launchers& launchers() {
  static const LaunchersFor<TestSpace> instance;
  return instance;
}

}  // namespace kograd::test
