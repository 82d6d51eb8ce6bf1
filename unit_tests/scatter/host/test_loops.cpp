/// \file
/// The inner loops of the Engine for CPUs, at the lengths where one gives way to another, with and
/// without AVX2.
#include "primitives/simd/avx2.hpp"
#include "scatter/host/checker.hpp"
#include "scatter/host/strided_block.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numeric>
#include <set>

namespace kograd::test {
namespace {

namespace host = impl::scatter::host;

template <class Check>
void with_each_instruction_set(const Check& check) {
  struct Restorer {
    bool used = impl::cpu::uses_avx2;
    ~Restorer() { impl::cpu::uses_avx2 = used; }
  } const restorer;
  for (const bool avx2 : std::set<bool>{false, restorer.used}) {
    CAPTURE(avx2);
    impl::cpu::uses_avx2 = avx2;
    check();
  }
}

/// Half of them keep the row-major layouts, in which indices are read where they lie.
void check_shapes(const std::vector<ScatterCase>& shapes, const int count,
                  const std::uint64_t seed) {
  Random random(seed);
  for (const ScatterCase& shape : shapes) {
    for (ScatterCase c : variations_of(shape, count, random)) {
      c.layouts = random.chance(0.5) ? c.layouts : ScatterLayouts();
      std::vector<std::vector<Word>> outputs;
      with_each_instruction_set([&] {
        INFO(describe(c));
        const StoredScatter call(c, host_memory());
        CHECK(!run_forced(call, {}, 1).error);
        CHECK(call.faults() == "");
        outputs.push_back(outputs_of(call));
      });
      CHECK((outputs.front() == outputs.back()));
    }
  }
}

TEST_CASE("host lines that share a block match the reference", "[scatter_host]") {
  std::vector<ScatterCase> shapes;
  for (const std::int64_t length : {2, 15, 16, 64, 97, 512, 513}) {
    const std::int64_t lines = 2200 / length;
    shapes.push_back(along_axis_case({lines, 21}, {lines, length}, 1));
    shapes.push_back(along_axis_case({lines, 21}, {1, length}, 1));
    shapes.push_back(along_axis_case({7, length}, {lines, length}, 0));
  }
  shapes.push_back(along_axis_case({9, 5, 30}, {9, 1, 40}, 2));
  shapes.push_back(along_axis_case({1}, {1500}, 0));
  check_shapes(shapes, 12, 1);
}

TEST_CASE("host rows of any width match the reference", "[scatter_host]") {
  std::vector<ScatterCase> shapes;
  for (const std::int64_t width : {3, 5, 9, 17, 33, 65, 515}) {
    shapes.push_back(along_axis_case({6, width}, {19, 1}, 0));
  }
  check_shapes(shapes, 30, 2);
}

TEST_CASE("host gathers whose result runs across x match the reference", "[scatter_host]") {
  Checker checker({});
  for (const DType type : all_compiled_types()) {
    for (ScatterCase c :
         {along_axis_case({75, 9}, {1, 45}, 1), along_axis_case({70, 3, 5}, {1, 3, 4}, 2)}) {
      c.op = ScatterOp::take_along_axis;
      c.type = type;
      c.layouts.x = Layout::column_major;
      checker.check(c);
    }
  }
}

TEST_CASE("host masks that are column-major match the reference", "[scatter_host]") {
  Checker checker({});
  for (const Extents& shape : {Extents{70, 301}, Extents{2, 17000}}) {
    for (const ScatterOp op : {ScatterOp::index_put, ScatterOp::index_get}) {
      ScatterCase c = subscript_case(shape, {any_mask(shape)});
      c.op = op;
      c.type = all_compiled_types().front();
      c.layouts.index = Layout::column_major;
      checker.check(c);
    }
  }
}

TEST_CASE("a bad index is found in any line of a block", "[scatter_host]") {
  constexpr std::int64_t extent = 21;
  Random random(3);
  for (const std::int64_t length : {3, 40, 64}) {
    for (ScatterCase c :
         variations_of(along_axis_case({50, extent}, {50, length}, 1), 20, random)) {
      c.layouts = {};
      const std::int64_t most = c.index_type == DType::i32 ? INT32_MAX : INT64_MAX;
      const auto bad = random.pick<std::int64_t>({extent, -extent - 1, most, -most - 1});
      const std::int64_t position = random.between(0, 50 * length - 1);
      with_each_instruction_set([&] {
        INFO(describe(c));
        StoredScatter call(c, host_memory());
        call.spoil(-1, position, bad);
        const EngineTrace trace = run_forced(call, {}, 1);
        REQUIRE(trace.error);
        CHECK(trace.error->position == position);
        CHECK(trace.error->value == bad);
        CHECK(call.damage() == "");
      });
    }
  }
}

TEST_CASE("a move of rows writes their bytes and no others", "[scatter_host]") {
  constexpr std::int64_t rows = 3;
  for (std::int64_t width = 1; width < 2100; width += width < 200 ? 1 : 77) {
    CAPTURE(width);
    std::vector<std::uint8_t> from(rows * width);
    std::iota(from.begin(), from.end(), 1);
    std::vector<std::uint8_t> expected(rows * (width + 1));
    for (std::int64_t row = 0; row < rows; ++row) {
      std::copy_n(&from[row * width], width, &expected[row * (width + 1)]);
    }
    with_each_instruction_set([&] {
      std::vector<std::uint8_t> to(expected.size());
      host::StridedBlock padded = host::packed_block(to.data(), DType::u8, rows, width);
      ++padded.row_stride;
      host::move(host::packed_block(from.data(), DType::u8, rows, width), padded);
      CHECK((to == expected));
    });
  }
}

TEST_CASE("every 16-bit float widens exactly, and narrows to its own bits", "[scatter_host]") {
  // An odd length leaves elements after the last vector, and puts NaNs in the middle of one.
  constexpr int length = 37;
  for (const DType type : {DType::f16, DType::bf16}) {
    with_each_instruction_set([&] {
      int faults = 0;
      for (int first = 0; first < 1 << 16; first += length) {
        std::uint16_t given[length];
        std::uint16_t back[length];
        float wide[length];
        std::iota(given, given + length, static_cast<std::uint16_t>(first));
        host::BlockBuffer<float>::load(host::packed_block(given, type, length, 1), wide);
        host::BlockBuffer<float>::store(wide, host::packed_block(back, type, length, 1));
        for (int i = 0; i < length; ++i) {
          const float exact = impl::to_real<std::int32_t>(given[i], type);
          faults += back[i] != given[i] || (wide[i] != exact && !impl::is_nan(exact)) ? 1 : 0;
        }
      }
      CHECK(faults == 0);
    });
  }
}

TEST_CASE("floats narrow to the nearest half, and ties to the even one", "[scatter_host]") {
  with_each_instruction_set([] {
    int faults = 0;
    for (std::uint16_t low = 0; low < 0x7c00; ++low) {
      const auto high = static_cast<std::uint16_t>(low + 1);
      const auto value = [](const std::uint16_t bits) {
        return bits == 0x7c00 ? 65536.0F : static_cast<float>(float16::from_bits(bits));
      };
      const float tie = (value(low) + value(high)) / 2;
      const float wide[8] = {std::nextafter(tie, 0.0F), tie, std::nextafter(tie, 2 * tie)};
      std::uint16_t narrow[8];
      host::BlockBuffer<float>::store(wide, host::packed_block(narrow, DType::f16, 8, 1));
      faults +=
          narrow[0] != low || narrow[1] != (low % 2 == 0 ? low : high) || narrow[2] != high ? 1 : 0;
    }
    CHECK(faults == 0);
  });
}

}  // namespace
}  // namespace kograd::test
