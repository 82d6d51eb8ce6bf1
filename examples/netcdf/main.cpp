/// \file
/// The median or quantiles of a netCDF variable over chosen dimensions, as netCDF and as a map.

#include "coordinates.hpp"
#include "dataset.hpp"
#include "decode.hpp"
#include "map.hpp"
#include "options.hpp"
#include "output_file.hpp"
#include "ranks.hpp"
#include "reduce.hpp"
#include "summary.hpp"
#include "write.hpp"

#include <cstdlib>
#include <exception>
#include <iomanip>
#include <iostream>
#include <new>
#include <optional>

namespace netcdf_median {
namespace {

void print_reduction(const Reduction& reduction) {
  const Statistic& statistic = reduction.statistic;
  if (statistic.is_median()) {
    std::cout << "median   over " << describe(reduction.reduced) << '\n';
  } else {
    std::cout << "quantile over " << describe(reduction.reduced) << ", method "
              << statistic.method_name() << '\n';
  }
  for (std::size_t i = 0; i < reduction.results.size(); ++i) {
    const Field& result = reduction.results[i];
    std::cout << std::left << std::setw(8)
              << (statistic.is_median() ? "" : "  " + shortest_text(statistic.quantiles[i])) << ' '
              << summarize(result, take_census(result)) << '\n';
  }
  std::cout << "backend  " << reduction.backend << '\n'
            << "time     " << std::fixed << std::setprecision(3) << 1000 * reduction.seconds
            << " ms" << std::endl;
}

/// Every rank reads its slab and gets the result. The first prints and writes it.
class Run {
 public:
  /// All that can be refused is checked before the data is read.
  Run(const Ranks& ranks, const Options& options)
      : ranks_(ranks),
        options_(options),
        input_(Dataset::open(options.input)),
        variable_(input_.variable(options.variable)),
        field_{variable_.name(), variable_.text("units"), read_dimensions(variable_)},
        axes_(choose_axes(options, field_.dimensions)),
        slab_(ranks.share_of(field_.dimensions, axes_)) {
    if (ranks.is_first()) {
      const char* const suffix = options.statistic.is_median() ? "_median" : "_quantiles";
      const std::string output = options.output.empty() ? field_.name + suffix : options.output;
      data_file_.emplace(output + ".nc", options.input);
      map_file_.emplace(output + ".png", options.input);
    }
  }

  void finish() {
    ranks_.together([&] { read_values(variable_, slab_, field_); });
    const Census census = ranks_.total(take_census(field_));
    for (Assumption& assumption : field_.assumptions) {
      // Every rank holds the whole of a scalar.
      if (assumption.removed && !axes_.empty()) {
        assumption.removed = ranks_.total(*assumption.removed);
      }
    }
    const Reduction reduction = reduce(ranks_, field_, slab_, axes_, options_.statistic);
    if (!data_file_ || !map_file_) {
      return;
    }
    std::cout << "input    " << field_.name << " in " << options_.input << '\n'
              << "         " << summarize(field_, census) << '\n'
              << "skipping " << describe_missing(field_) << '\n';
    for (const Assumption& assumption : field_.assumptions) {
      std::cout << "assuming " << describe(assumption) << '\n';
    }
    print_reduction(reduction);

    write_netcdf(data_file_->draft(), reduction, variable_, axes_, options_.input);
    const Map map = draw_map(reduction.results, reduction.statistic.quantiles);
    map.image.write_png(map_file_->draft());
    data_file_->commit();
    map_file_->commit();
    std::cout << "wrote    " << data_file_->path().string() << '\n'
              << "         " << map_file_->path().string() << " (" << map.caption << ")\n";
  }

 private:
  const Ranks& ranks_;
  const Options& options_;
  Dataset input_;
  Variable variable_;
  Field field_;
  std::vector<int> axes_;
  Slab slab_;
  std::optional<OutputFile> data_file_;
  std::optional<OutputFile> map_file_;
};

/// Returns whether all went well.
bool run(const int argc, char* argv[]) {
  const Ranks ranks;
  try {
    Options options;
    std::optional<Run> run;
    ranks.together([&] {
      options = parse_options(argc, argv);
      if (!options.help) {
        run.emplace(ranks, options);
      }
    });
    if (run) {
      run->finish();
    } else if (ranks.is_first()) {
      std::cout << usage();
    }
    return true;
  } catch (const FailedElsewhere&) {
    return false;
  } catch (const std::bad_alloc&) {
    std::cerr << "netcdf_median: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "netcdf_median: " << error.what() << '\n';
  }
  return false;
}

}  // namespace
}  // namespace netcdf_median

int main(int argc, char* argv[]) {
  if (!netcdf_median::run(argc, argv)) {
    // After a write has failed, the exit handler of HDF5 1.10 crashes.
    std::_Exit(EXIT_FAILURE);
  }
}
