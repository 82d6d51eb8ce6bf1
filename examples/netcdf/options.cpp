#include "options.hpp"

#include <getopt.h>

#include <algorithm>
#include <filesystem>
#include <sstream>
#include <stdexcept>

namespace netcdf_median {
namespace {

std::string without_known_extension(const std::filesystem::path& output) {
  if (!output.has_filename()) {
    throw std::invalid_argument("--output needs a file name, but got '" + output.string() + "'");
  }
  const bool known = output.extension() == ".nc" || output.extension() == ".png";
  return known ? output.parent_path() / output.stem() : output;
}

/// In the order of kograd::Method.
constexpr const char* method_names[] = {"linear", "lower", "higher", "nearest", "midpoint"};

kograd::Method parse_method(const std::string& name) {
  const auto* const found = std::find(std::begin(method_names), std::end(method_names), name);
  if (found == std::end(method_names)) {
    throw std::invalid_argument("--method is '" + name +
                                "', but the methods are: " + join(method_names));
  }
  return static_cast<kograd::Method>(found - method_names);
}

void add_quantiles(const std::string& list, std::vector<double>& quantiles) {
  std::istringstream items(list + ",");
  for (std::string item; std::getline(items, item, ',');) {
    char* end = nullptr;
    const double q = std::strtod(item.c_str(), &end);
    if (item.empty() || *end != '\0' || !(q >= 0 && q <= 1)) {
      throw std::invalid_argument("--quantiles has '" + item + "', which is no number from 0 to 1");
    }
    quantiles.push_back(q);
  }
  std::sort(quantiles.begin(), quantiles.end());
  quantiles.erase(std::unique(quantiles.begin(), quantiles.end()), quantiles.end());
}

}  // namespace

std::string Statistic::method_name() const { return method_names[static_cast<int>(method)]; }

std::string usage() {
  return std::string(R"(usage: netcdf_median [FILE] [-v VARIABLE] [-d DIMENSION]... [-a] [-o NAME]
                     [-q QUANTILES [-m METHOD]]

Takes the median or quantiles of a netCDF variable, skipping missing values.

  FILE                       default: )") +
         default_input + R"(
  -v, --variable VARIABLE    default: SST; in a group: GROUP/VARIABLE
  -d, --dimension DIMENSION  a dimension to reduce; may be repeated; default: time
  -a, --all                  reduce every dimension
  -o, --output NAME          write NAME.nc and NAME.png; default: VARIABLE_median or _quantiles
  -q, --quantiles QUANTILES  in place of the median, such as 0.05,0.5,0.95; may be repeated
  -m, --method METHOD        linear (the default), lower, higher, nearest or midpoint
  -h, --help                 print this
)";
}

Options parse_options(const int argc, char* argv[]) {
  const option long_options[] = {{"variable", required_argument, nullptr, 'v'},
                                 {"dimension", required_argument, nullptr, 'd'},
                                 {"output", required_argument, nullptr, 'o'},
                                 {"all", no_argument, nullptr, 'a'},
                                 {"quantiles", required_argument, nullptr, 'q'},
                                 {"method", required_argument, nullptr, 'm'},
                                 {"help", no_argument, nullptr, 'h'},
                                 {nullptr, 0, nullptr, 0}};

  Options options;
  bool has_method = false;
  for (int code = 0;
       (code = getopt_long(argc, argv, "v:d:o:q:m:ah", long_options, nullptr)) != -1;) {
    switch (code) {
      case 'v':
        options.variable = optarg;
        break;
      case 'd':
        options.dimensions.emplace_back(optarg);
        break;
      case 'o':
        options.output = without_known_extension(optarg);
        break;
      case 'q':
        add_quantiles(optarg, options.statistic.quantiles);
        break;
      case 'm':
        options.statistic.method = parse_method(optarg);
        has_method = true;
        break;
      case 'a':
        options.all = true;
        break;
      case 'h':
        options.help = true;
        break;
      default:  // getopt_long has named the fault.
        throw std::invalid_argument("--help lists the options");
    }
  }
  if (optind + 1 < argc) {
    throw std::invalid_argument("'" + std::string(argv[optind + 1]) +
                                "' is a second file; name a variable with -v, a dimension with -d");
  }
  if (optind < argc) {
    options.input = argv[optind];
  }
  if (options.all && !options.dimensions.empty()) {
    throw std::invalid_argument("--all and --dimension exclude each other");
  }
  if (has_method && options.statistic.is_median()) {
    throw std::invalid_argument("--method needs --quantiles");
  }
  return options;
}

std::vector<int> choose_axes(const Options& options, const std::vector<Dimension>& dimensions) {
  const auto& names = options.dimensions;
  const auto refuse = [&](const std::string& fault) {
    throw std::invalid_argument(options.variable + " has " + fault +
                                "; its dimensions are: " + describe(dimensions));
  };
  for (const std::string& name : names) {
    if (std::none_of(dimensions.begin(), dimensions.end(),
                     [&](const Dimension& dimension) { return dimension.name == name; })) {
      refuse("no dimension '" + name + "'");
    }
  }

  std::vector<int> axes;
  for (int axis = 0; axis < static_cast<int>(dimensions.size()); ++axis) {
    const Dimension& dimension = dimensions[axis];
    const bool named = std::find(names.begin(), names.end(), dimension.name) != names.end();
    if (options.all || named || (names.empty() && dimension.role == Role::time)) {
      axes.push_back(axis);
    }
  }
  if (!options.all && names.empty() && axes.size() != 1) {
    refuse("no single time dimension, so choose with --dimension or --all");
  }
  return axes;
}

}  // namespace netcdf_median
