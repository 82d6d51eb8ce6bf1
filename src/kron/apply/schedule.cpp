#include "kron/apply/schedule.hpp"

#include "kron/problem.hpp"
#include "primitives/workspace_layout.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <tuple>

namespace kograd::impl::kron::apply {
namespace {

/// The gradients of a factor from 2^subtotal_bits chunks are added up in a subtotal, as many
/// subtotals in one of the next level, and so on. The rounding error therefore hardly grows with
/// the batch.
constexpr int subtotal_bits = 5;

/// The factors of one pass. When the pass starts, a vector has `outer` x `x_length` x `inner`
/// elements, and the pass changes `x_length` to `out_length`.
struct Group {
  int first;
  int count;
  bool is_fused;
  std::int64_t x_length = 1;
  std::int64_t out_length = 1;
  std::int64_t outer = 1;
  std::int64_t inner = 1;
  bool has_gradients = false;

  std::int64_t length_before() const { return outer * x_length * inner; }
};

/// Applying matrices in rising order of this key takes the fewest multiplications. Those that
/// shorten a vector come first, so it is never longer in between than at the start or at the end.
double order_key(const std::int64_t rows, const std::int64_t columns) {
  return 1.0 / static_cast<double>(columns) - 1.0 / static_cast<double>(rows);
}

/// Returns the order of the factors within a pass. Among equal keys, the first factor goes last and
/// the second goes first. Their axes have the longest strides, so a GPU can write and read memory
/// in those two stages without a separate copy.
std::vector<int> order_of(const std::vector<Factor>& factors) {
  std::vector<int> order(factors.size());
  std::iota(order.begin(), order.end(), 0);
  const auto key = [&](const int number) {
    const Matrix& matrix = factors[number].values;
    return std::tuple(order_key(matrix.rows, matrix.columns), number == 0, number);
  };
  std::sort(order.begin(), order.end(), [&](const int a, const int b) { return key(a) < key(b); });
  return order;
}

std::int64_t capped_product(const std::int64_t a, const std::int64_t b) {
  constexpr std::int64_t cap = std::int64_t{1} << 40;
  return a > cap / b ? cap : a * b;
}

/// Whether neighbours in the batch lie closer together in memory than neighbours in a vector.
bool is_batch_inner(const Vectors& vectors, const std::int64_t batch) {
  return batch > 1 && vectors.batch_stride != 0 &&
         std::abs(vectors.batch_stride) < std::abs(vectors.stride);
}

class Schedule {
 public:
  Schedule(const Problem& problem, Engine& engine, const Blas& blas)
      : problem_(problem),
        engine_(engine),
        blas_(blas),
        is_batch_inner_{is_batch_inner(problem.x, problem.batch),
                        is_batch_inner(problem.out, problem.batch)} {
    form_groups();
    order_groups();
  }

  void run_forward() {
    // Choose where each pass writes: in `out` or in one of two buffers. This goes from the last
    // pass to the first, so that a pass that can work in place gets its input where its result
    // belongs.
    constexpr int in_result = -1;
    std::vector<int> buffers(groups_.size(), in_result);
    std::vector<std::int64_t> lengths(2, 0);
    for (std::size_t next = groups_.size() - 1; next > 0; --next) {
      const Group& group = groups_[next];
      const bool is_in_place = group.is_fused && group.x_length == group.out_length &&
                               has_inner_batch(next) == has_inner_batch(next + 1) &&
                               !(problem_.add && buffers[next] == in_result);
      const int buffer = is_in_place ? buffers[next] : (buffers[next] == 0 ? 1 : 0);
      buffers[next - 1] = buffer;
      if (buffer != in_result) {
        lengths[buffer] = std::max(lengths[buffer], group.length_before());
      }
    }
    for_each_chunk(lengths, [&](const Chunk& chunk) {
      Vectors from = part(problem_.x, chunk);
      for (std::size_t next = 0; next < groups_.size(); ++next) {
        const Group& group = groups_[next];
        const Vectors to = buffers[next] == in_result ? part(problem_.out, chunk)
                                                      : staged(chunk, buffers[next], next + 1);
        run(group, chunk, factors_of(group), {from, to, {}},
            problem_.add && buffers[next] == in_result);
        from = to;
      }
    });
  }

  /// Reverse-mode differentiation. It runs the forward passes as far as a gradient needs them,
  /// keeping the input of each, and then goes back through them.
  void run_gradient() {
    const int count = static_cast<int>(groups_.size());
    int first = count;
    int last = 0;
    for (int number = 0; number < count; ++number) {
      if (groups_[number].has_gradients) {
        first = std::min(first, problem_.x_grad.data != nullptr ? 0 : number);
        last = number;
      }
    }
    // Buffers 0 and 1 alternate in holding the gradient of a pass's input. Buffer `1 + number`
    // keeps the input of pass `number`.
    std::vector<std::int64_t> lengths(2 + last, 0);
    for (int number = 1; number < count; ++number) {
      const std::int64_t length = groups_[number].length_before();
      if (number > first) {
        lengths[number % 2] = std::max(lengths[number % 2], length);
      }
      if (number <= last) {
        lengths[1 + number] = length;
      }
    }
    for_each_chunk(lengths, [&](const Chunk& chunk) {
      const auto input = [&](const int number) {
        return number == 0 ? part(problem_.x, chunk) : staged(chunk, 1 + number, number);
      };
      for (int number = 0; number < last; ++number) {
        run(groups_[number], chunk, factors_of(groups_[number]),
            {input(number), input(number + 1), {}}, false);
      }
      Vectors from = part(problem_.out, chunk);
      for (int number = count - 1; number >= first; --number) {
        const Group& group = groups_[number];
        const Vectors to =
            number > first ? staged(chunk, number % 2, number) : part(problem_.x_grad, chunk);
        const bool add = problem_.add && number == 0;
        if (group.has_gradients) {
          run(group, chunk, factors_with_gradients(group, chunk), {input(number), from, to}, add);
        } else {
          run(group, chunk, adjoints(factors_of(group)), {from, to, {}}, add);
        }
        from = to;
      }
      pass_subtotals_up(chunk);
    });
  }

 private:
  /// The vectors `first` to `first + count - 1` of the batch.
  struct Chunk {
    std::int64_t first;
    std::int64_t count;
    const std::vector<std::byte*>& buffers;
    std::int64_t number;

    /// For each factor: its subtotals from the lowest level up, and last its gradient.
    const std::vector<std::vector<Factor>>& totals;
  };

  /// Starts from the last factor, and gives each group as many factors as the engine can fuse.
  void form_groups() {
    std::int64_t inner = 1;
    for (int end = static_cast<int>(problem_.factors.size()); end > 0;) {
      FusionCandidate candidate{problem_.type,
                                has_gradients(problem_.factors),
                                0,
                                problem_.factors.data() + end,
                                1,
                                1,
                                problem_.batch * problem_.x_length,
                                is_batch_inner_[in_x] ? inner * problem_.batch : inner};
      while (candidate.count < end) {
        FusionCandidate grown = candidate;
        const Matrix& matrix = (--grown.factors)->values;
        const std::int64_t side = std::max(matrix.rows, matrix.columns);
        ++grown.count;
        grown.volume = capped_product(grown.volume, side);
        grown.longest = std::max(grown.longest, side);
        grown.columns /= matrix.columns;
        if (!engine_.can_fuse(grown)) {
          break;
        }
        candidate = grown;
      }
      const int count = std::max(candidate.count, 1);
      end -= count;
      Group& group = groups_.emplace_back(Group{end, count, candidate.count > 0});
      for (int number = end; number < end + count; ++number) {
        group.x_length *= problem_.factors[number].values.columns;
        group.out_length *= problem_.factors[number].values.rows;
        group.has_gradients |= problem_.factors[number].has_gradient();
      }
      inner *= group.x_length;
    }
  }

  /// Sorts the groups into the order of their passes, and sets the extents that each pass meets.
  void order_groups() {
    std::sort(groups_.begin(), groups_.end(), [](const Group& a, const Group& b) {
      return std::tuple(order_key(a.out_length, a.x_length), -a.first) <
             std::tuple(order_key(b.out_length, b.x_length), -b.first);
    });
    for (Group& group : groups_) {
      for (const Group& other : groups_) {
        if (&other != &group) {
          (other.first < group.first ? group.outer : group.inner) *=
              &other < &group ? other.out_length : other.x_length;
        }
      }
    }
  }

  /// Calls `visit(chunk)` for each chunk of the batch. A chunk has one buffer for each of
  /// `lengths`, with room for that many elements of each of its vectors.
  template <class Visit>
  void for_each_chunk(const std::vector<std::int64_t>& lengths, const Visit& visit) {
    const int size = size_of(problem_.type);
    const ChunkLimits limits = engine_.chunk_limits();
    const std::int64_t staged = std::accumulate(lengths.begin(), lengths.end(), std::int64_t{0});
    std::int64_t most = staged > 0 ? limits.workspace_bytes / size / staged : problem_.batch;
    if (groups_.size() > 1) {
      most = std::min(
          most, limits.cached_bytes / size / std::max(problem_.x_length, problem_.out_length));
    }
    const std::int64_t unit =
        is_batch_inner_[in_x] || is_batch_inner_[in_out] ? min_chunk_run_bytes / size : 1;
    const std::int64_t count =
        most >= problem_.batch
            ? problem_.batch
            : std::min(problem_.batch, even_length(problem_.batch, std::max(most, unit), unit));

    WorkspaceLayout layout;
    std::vector<Placed<std::byte>> offsets;
    offsets.reserve(lengths.size());
    for (const std::int64_t length : lengths) {
      offsets.push_back(layout.add<std::byte>(length * count * size));
    }
    const int levels = max(ceil_log2(ceil_div(problem_.batch, count)) - 1, 0) / subtotal_bits;
    const auto subtotals = layout.add<std::byte>(levels * gradient_entries() * size);
    std::byte* const block = layout.bytes() > 0 ? engine_.staging(layout.bytes()) : nullptr;
    std::vector<std::byte*> buffers(lengths.size());
    std::transform(offsets.begin(), offsets.end(), buffers.begin(),
                   [block](const Placed<std::byte> buffer) { return buffer.in(block); });
    const auto totals = list_totals(levels, subtotals.in(block));
    const auto visit_all = [&] {
      for (std::int64_t first = 0; first < problem_.batch; first += count) {
        visit(
            Chunk{first, std::min(count, problem_.batch - first), buffers, first / count, totals});
      }
    };
    if (problem_.add || std::any_of(problem_.factors.begin(), problem_.factors.end(),
                                    [](const Factor& factor) { return factor.add; })) {
      // A lack of memory must throw before a tensor that is added to has changed.
      engine_.set_dry_run(true);
      visit_all();
      engine_.set_dry_run(false);
    }
    visit_all();
  }

  std::int64_t gradient_entries() const {
    std::int64_t entries = 0;
    for (const Factor& factor : problem_.factors) {
      entries += factor.has_gradient() ? factor.gradient.rows * factor.gradient.columns : 0;
    }
    return entries;
  }

  /// Returns the `totals` of a Chunk. The subtotals are row-major, and lie one after the other in
  /// `room`.
  std::vector<std::vector<Factor>> list_totals(const int levels, void* room) const {
    std::vector<std::vector<Factor>> totals(problem_.factors.size());
    for (std::size_t number = 0; number < totals.size(); ++number) {
      const Factor& factor = problem_.factors[number];
      const Matrix& shape = factor.values;
      for (int level = 0; level < levels && factor.has_gradient(); ++level) {
        totals[number].push_back(
            {shape, {room, shape.rows, shape.columns, shape.columns, 1, false}});
        room = advanced(room, shape.rows * shape.columns, problem_.type);
      }
      totals[number].push_back(factor);
    }
    return totals;
  }

  /// Returns the total of `level` into which a chunk goes. A subtotal is overwritten by its first
  /// term, and added to by the others.
  static Factor total_of(const std::vector<Factor>& levels, const int level, const Chunk& chunk) {
    const std::int64_t term = chunk.number >> (level * subtotal_bits);
    const bool is_top = level + 1 == static_cast<int>(levels.size());
    Factor total = levels[level];
    total.add |= (is_top ? term : term % (1 << subtotal_bits)) > 0;
    return total;
  }

  /// Adds each subtotal that this chunk completes to the next level.
  void pass_subtotals_up(const Chunk& chunk) {
    const bool is_last = chunk.first + chunk.count == problem_.batch;
    for (const std::vector<Factor>& levels : chunk.totals) {
      for (int level = 1;
           level < static_cast<int>(levels.size()) &&
           (is_last || (chunk.number + 1) % (std::int64_t{1} << (level * subtotal_bits)) == 0);
           ++level) {
        const Factor total = total_of(levels, level, chunk);
        engine_.run(fold_into(problem_.type, total.gradient, total.add,
                              levels[level - 1].gradient.data, 1, 0));
      }
    }
  }

  Vectors part(Vectors vectors, const Chunk& chunk) const {
    vectors.data = advanced(vectors.data, chunk.first * vectors.batch_stride, problem_.type);
    return vectors;
  }

  /// Whether this pass converts from the layout of `x` to that of `out`. A fused pass takes its
  /// columns in the order of its input, so it cannot make the batch the inner axis.
  bool changes_layout(const Group& group) const {
    return group.inner == 1 && is_batch_inner_[in_x] != is_batch_inner_[in_out] &&
           (is_batch_inner_[in_x] || !group.is_fused);
  }

  /// Whether the batch is the inner axis of the input of pass `number`. Where `x` and `out`
  /// disagree, the layout changes in the pass of the last factor, because only that finds
  /// contiguous runs in both. If that pass cannot do it, the last pass does.
  bool has_inner_batch(const std::size_t number) const {
    const bool has_changed = std::any_of(groups_.data(), groups_.data() + number,
                                         [&](const Group& group) { return changes_layout(group); });
    return is_batch_inner_[has_changed ? in_out : in_x];
  }

  /// Returns the input of pass `number`, or its gradient, as it lies in `buffer`.
  Vectors staged(const Chunk& chunk, const int buffer, const std::size_t number) const {
    return has_inner_batch(number)
               ? Vectors{chunk.buffers[buffer], chunk.count, 1}
               : Vectors{chunk.buffers[buffer], 1, groups_[number].length_before()};
  }

  static std::vector<Factor> factors_with_gradients(const Group& group, const Chunk& chunk) {
    std::vector<Factor> factors;
    for (int number = group.first; number < group.first + group.count; ++number) {
      factors.push_back(total_of(chunk.totals[number], 0, chunk));
    }
    return factors;
  }

  std::vector<Factor> factors_of(const Group& group) const {
    std::vector<Factor> factors;
    for (int number = group.first; number < group.first + group.count; ++number) {
      factors.push_back({problem_.factors[number].values});
    }
    return factors;
  }

  void run(const Group& group, const Chunk& chunk, const std::vector<Factor>& factors,
           const Vectors (&operands)[3], const bool add) {
    Offsets<3> lengths{{1, 1, 1}};
    for (const Factor& factor : factors) {
      lengths[in_x] *= factor.values.columns;
      lengths[in_out] *= factor.values.rows;
    }
    lengths[in_x_grad] = lengths[in_x];

    Pass pass{problem_.type, factors, order_of(factors), {}, {}, {}, add};
    Offsets<3> inner{};
    Offsets<3> outer{};
    Offsets<3> batch{};
    for (int operand = 0; operand < 3; ++operand) {
      inner[operand] = operands[operand].stride;
      pass.stride[operand] = inner[operand] * group.inner;
      outer[operand] = pass.stride[operand] * lengths[operand];
      batch[operand] = operands[operand].batch_stride;
    }
    IndexerBuilder<3> columns;
    columns.add(group.inner, inner);
    columns.add(group.outer, outer);
    columns.add(chunk.count, batch);
    pass.columns =
        columns.following(changes_layout(group) && is_batch_inner_[in_out] ? in_out : in_x);
    for (int operand = 0; operand < 3; ++operand) {
      pass.data[operand] =
          advanced(operands[operand].data, pass.columns.origin[operand], pass.type);
    }
    pass.columns.origin = {};

    if (group.is_fused) {
      engine_.run(pass);
      return;
    }
    for (const MatrixProduct& product : products_of(pass)) {
      const std::vector<Gemm> calls = blas_.calls_for(product);
      if (calls.empty()) {
        engine_.run(product);
      } else if (!engine_.is_dry_run()) {
        std::for_each(calls.begin(), calls.end(), blas_.gemm);
      }
    }
  }

  const Problem& problem_;
  Engine& engine_;
  const Blas& blas_;
  bool is_batch_inner_[2];     ///< In `x`, and in `out`.
  std::vector<Group> groups_;  ///< In the order of the forward passes.
};

/// For a problem with an extent of 0, in which every result is a sum without terms.
void write_zeros(const Problem& problem, Engine& engine) {
  const auto clear = [&](Matrix matrix, const bool add) {
    matrix.conjugate = false;  // Which would make the imaginary parts -0.
    if (!add && matrix.data != nullptr && matrix.rows > 0 && matrix.columns > 0) {
      engine.run(fold_into(problem.type, matrix, false, nullptr, 0, 0));
    }
  };
  const bool is_gradient = has_gradients(problem.factors);
  const Vectors& result = is_gradient ? problem.x_grad : problem.out;
  const Matrix vectors{
      result.data,         problem.batch, is_gradient ? problem.x_length : problem.out_length,
      result.batch_stride, result.stride, false};
  clear(std::abs(result.stride) <= std::abs(result.batch_stride) ? vectors : vectors.adjoint(),
        problem.add);
  for (const Factor& factor : problem.factors) {
    clear(factor.gradient, factor.add);
  }
}

}  // namespace

void solve(const Problem& problem, Engine& engine, const Blas& blas) {
  if (problem.batch == 0 || problem.x_length == 0 || problem.out_length == 0) {
    write_zeros(problem, engine);
  } else if (has_gradients(problem.factors)) {
    Schedule(problem, engine, blas).run_gradient();
  } else if (problem.out.data != nullptr) {
    Schedule(problem, engine, blas).run_forward();
  }
}

}  // namespace kograd::impl::kron::apply
