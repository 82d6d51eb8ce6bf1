#include "gpu/simulated_teams.hpp"

#include "gpu/all_regimes.hpp"
#include "gpu/launchers_for.hpp"

namespace kograd::test {

const Launchers& launchers() {
  static const LaunchersFor<SimulatedGpu> instance;
  return instance;
}

}  // namespace kograd::test
