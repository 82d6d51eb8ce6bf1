/// \file
/// The median of a netCDF variable over chosen dimensions, as netCDF and as a map.

#include "coordinates.hpp"
#include "dataset.hpp"
#include "decode.hpp"
#include "map.hpp"
#include "options.hpp"
#include "output_file.hpp"
#include "reduce.hpp"
#include "summary.hpp"
#include "write.hpp"

#include <cstdlib>
#include <exception>
#include <iomanip>
#include <iostream>
#include <new>

namespace netcdf_median {
namespace {

void run(const Options& options) {
  // All that can be refused is checked before the data is read.
  const Dataset input = Dataset::open(options.input);
  const Variable variable = input.variable(options.variable);
  Field field{variable.name(), variable.text("units"), read_dimensions(variable), {}};
  const std::vector<int> axes = choose_axes(options, field.dimensions);
  const std::string output = options.output.empty() ? field.name + "_median" : options.output;
  const OutputFile data_file(output + ".nc", options.input);
  const OutputFile map_file(output + ".png", options.input);

  field.values = read_values(variable);
  const Reduction reduction = reduce(field, axes);
  std::cout << "input    " << field.name << " in " << options.input << '\n'
            << "         " << summarize(field) << '\n'
            << "median   over " << describe(reduction.reduced) << '\n'
            << "         " << summarize(reduction.result) << '\n'
            << "backend  " << reduction.backend << '\n'
            << "time     " << std::fixed << std::setprecision(3) << 1000 * reduction.seconds
            << " ms" << std::endl;

  write_netcdf(data_file.draft(), reduction, variable, options.input);
  const Map map = draw_map(reduction.result);
  map.image.write_png(map_file.draft());
  data_file.commit();
  map_file.commit();
  std::cout << "wrote    " << data_file.path().string() << '\n'
            << "         " << map_file.path().string() << " (" << map.caption << ")\n";
}

}  // namespace
}  // namespace netcdf_median

int main(int argc, char* argv[]) {
  try {
    const netcdf_median::Options options = netcdf_median::parse_options(argc, argv);
    if (options.help) {
      std::cout << netcdf_median::usage();
    } else {
      netcdf_median::run(options);
    }
    return EXIT_SUCCESS;
  } catch (const std::bad_alloc&) {
    std::cerr << "netcdf_median: out of memory\n";
  } catch (const std::exception& error) {
    std::cerr << "netcdf_median: " << error.what() << '\n';
  }
  // After a write has failed, the exit handler of HDF5 1.10 crashes.
  std::_Exit(EXIT_FAILURE);
}
