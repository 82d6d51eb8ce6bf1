// Deposits particles on a periodic grid, and fits their weights to a wanted density by gradient
// descent through the deposit. The output is the same at any number of threads, and under
// Summation::portable the deposit keeps its bits when the particles are shuffled.
#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <kograd/kograd.hpp>
#include <numeric>
#include <random>

namespace deposit {

using Space = Kokkos::DefaultExecutionSpace;
using Context = kograd::Context<Space>;

constexpr int side = 32;
constexpr int particle_count = 40000;
constexpr int corner_count = 4;
constexpr int step_count = 60;

using Grid = Kokkos::View<double[side][side]>;
using Weights = Kokkos::View<double[particle_count]>;

template <class T>
using AtCorners = Kokkos::View<T[particle_count][corner_count]>;

/// Cloud in cell: each particle gives a fraction of its weight to each corner of its cell.
struct Particles {
  AtCorners<int> rows{"rows"};
  AtCorners<int> columns{"columns"};
  AtCorners<double> fractions{"fractions"};
  Weights weights{"weights"};
};

struct SplitWeights {
  Particles particles;
  AtCorners<double> charges;

  KOKKOS_FUNCTION void operator()(const int particle) const {
    for (int corner = 0; corner < corner_count; ++corner) {
      charges(particle, corner) =
          particles.weights(particle) * particles.fractions(particle, corner);
    }
  }
};

struct Descend {
  Particles particles;
  AtCorners<double> charges_grad;

  KOKKOS_FUNCTION void operator()(const int particle) const {
    // The greatest curvature of the loss is about the number of particles in a cell.
    constexpr double rate = double{side * side} / particle_count;
    for (int corner = 0; corner < corner_count; ++corner) {
      particles.weights(particle) -=
          rate * particles.fractions(particle, corner) * charges_grad(particle, corner);
    }
  }
};

Particles scatter_at_random(std::mt19937& random) {
  Particles particles;
  const auto rows = Kokkos::create_mirror_view(particles.rows);
  const auto columns = Kokkos::create_mirror_view(particles.columns);
  const auto fractions = Kokkos::create_mirror_view(particles.fractions);
  std::uniform_real_distribution<double> position(0, side);
  for (int particle = 0; particle < particle_count; ++particle) {
    const double y = position(random);
    const double x = position(random);
    for (int corner = 0; corner < corner_count; ++corner) {
      const int row = static_cast<int>(y) + corner / 2;
      const int column = static_cast<int>(x) + corner % 2;
      rows(particle, corner) = row % side;
      columns(particle, corner) = column % side;
      fractions(particle, corner) = (1 - std::abs(y - row)) * (1 - std::abs(x - column));
    }
  }
  Kokkos::deep_copy(particles.rows, rows);
  Kokkos::deep_copy(particles.columns, columns);
  Kokkos::deep_copy(particles.fractions, fractions);
  return particles;
}

Particles shuffle(const Context& context, const Particles& particles, std::mt19937& random) {
  const Kokkos::View<int[particle_count], Kokkos::HostSpace> on_host("order");
  std::iota(on_host.data(), on_host.data() + particle_count, 0);
  std::shuffle(on_host.data(), on_host.data() + particle_count, random);
  const auto order = Kokkos::create_mirror_view_and_copy(Space(), on_host);

  Particles shuffled;
  kograd::index_get(context, particles.rows, kograd::key(order), shuffled.rows);
  kograd::index_get(context, particles.columns, kograd::key(order), shuffled.columns);
  kograd::index_get(context, particles.fractions, kograd::key(order), shuffled.fractions);
  kograd::index_get(context, particles.weights, kograd::key(order), shuffled.weights);
  context.check();
  return shuffled;
}

/// The wanted density, a bump in the middle, with a minus sign.
Grid minus_bump() {
  Grid grid("minus the wanted density");
  const auto on_host = Kokkos::create_mirror_view(grid);
  for (int row = 0; row < side; ++row) {
    for (int column = 0; column < side; ++column) {
      const double distance = std::hypot(row - side / 2.0, column - side / 2.0);
      on_host(row, column) = -100 * std::exp(-distance * distance / side);
    }
  }
  Kokkos::deep_copy(grid, on_host);
  return grid;
}

/// `out = base`, and then `out[rows, columns] += charges` with every duplicate counted.
void deposit(const Context& context, const Particles& particles, const AtCorners<double>& charges,
             const Grid& base, const Grid& out) {
  Kokkos::parallel_for("split weights",
                       Kokkos::RangePolicy<Space>(context.space(), 0, particle_count),
                       SplitWeights{particles, charges});
  kograd::index_put(context, base, kograd::key(particles.rows, particles.columns), charges, out,
                    {/*accumulate=*/true});
}

/// Half the sum of squares, whose gradient is `residual` itself.
double loss_of(const Grid& residual) {
  const auto on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), residual);
  const double* first = on_host.data();
  return std::inner_product(first, first + on_host.size(), first, 0.0) / 2;
}

/// Returns the last loss over the first.
double fit(const Context& context, const Particles& particles) {
  const Grid base = minus_bump();
  const Grid residual("residual");
  const AtCorners<double> charges("charges");
  const AtCorners<double> charges_grad("charges_grad");
  for (int step = 0; step < step_count; ++step) {
    deposit(context, particles, charges, base, residual);
    if (step % 10 == 0) {
      std::cout << "step " << step << ": loss " << loss_of(residual) << '\n';
    }
    kograd::index_put_grad(context, kograd::key(particles.rows, particles.columns), residual,
                           kograd::none, charges_grad, {/*accumulate=*/true});
    Kokkos::parallel_for("descend", Kokkos::RangePolicy<Space>(context.space(), 0, particle_count),
                         Descend{particles, charges_grad});
  }
  context.check();
  return loss_of(residual) / loss_of(base);
}

/// A hash of all the bits of the density.
std::uint64_t density_hash(const Context& context, const Particles& particles) {
  const Grid density("density");
  deposit(context, particles, AtCorners<double>("charges"), density, density);
  context.check();
  const auto on_host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), density);
  std::uint64_t hash = 0;
  for (int node = 0; node < side * side; ++node) {
    std::uint64_t bits = 0;
    std::memcpy(&bits, &on_host(node / side, node % side), sizeof(bits));
    hash = (hash ^ (hash >> 32) ^ bits) * 0x9e3779b97f4a7c15U;
  }
  return hash;
}

/// Prints both hashes, and returns whether they are equal.
bool survives_shuffle(const Context& context, const char* name, const Particles& particles,
                      const Particles& shuffled) {
  const std::uint64_t before = density_hash(context, particles);
  const std::uint64_t after = density_hash(context, shuffled);
  std::cout << name << ": density " << std::hex << before << ", shuffled " << after << std::dec
            << (before == after ? " (equal)\n" : " (not equal)\n");
  return before == after;
}

bool run() {
  const Context context{Space()};
  context.defer_index_errors();  // The loop of the fit then need not wait for the device.
  std::mt19937 random(2);
  const Particles particles = scatter_at_random(random);
  const double remaining = fit(context, particles);
  std::cout << "the loss has fallen to " << remaining << " of what it was\n";

  const Particles shuffled = shuffle(context, particles, random);
  survives_shuffle(context, "repeatable", particles, shuffled);
  context.set_summation(kograd::Summation::portable);
  return survives_shuffle(context, "portable", particles, shuffled) && remaining < 1e-6;
}

}  // namespace deposit

int main(int argc, char* argv[]) {
  const Kokkos::ScopeGuard guard(argc, argv);
  return deposit::run() ? EXIT_SUCCESS : EXIT_FAILURE;
}
