#include "mpi/communicator.hpp"

#include "core/error.hpp"

#include <algorithm>
#include <functional>
#include <sstream>
#include <stdexcept>

namespace kograd::impl::mpi {
namespace {

constexpr std::uint64_t low_31_bits = 0x7fffffff;

/// The type of an exception. It is sent as the first character of the message.
enum Kind : char { invalid = 'i', out_of_range = 'o', other = 'e' };

std::string describe(const char* op, const std::exception_ptr& failure) {
  const std::string prefix = char{other} + std::string(op) + ": ";
  try {
    std::rethrow_exception(failure);
  } catch (const std::invalid_argument& error) {
    return char{invalid} + std::string(error.what());
  } catch (const std::out_of_range& error) {
    return char{out_of_range} + std::string(error.what());
  } catch (const std::bad_alloc& error) {
    return prefix + "out of memory: " + error.what();
  } catch (const std::exception& error) {
    return prefix + error.what();
  } catch (...) {
    return prefix + "an exception that is no std::exception";
  }
}

}  // namespace

Communicator::Communicator(const char* op, MPI_Comm comm) : op_(op), comm_(comm) {
  int is_initialized = 0;
  int is_finalized = 0;
  check(MPI_Initialized(&is_initialized));
  check(MPI_Finalized(&is_finalized));
  if (is_initialized == 0 || is_finalized != 0) {
    throw std::logic_error(std::string(op) + ": called before MPI_Init or after MPI_Finalize");
  }
  if (comm == MPI_COMM_NULL) {
    refuse(op, "comm is MPI_COMM_NULL");
  }
  int is_inter = 0;
  check(MPI_Comm_test_inter(comm, &is_inter));
  if (is_inter != 0) {
    refuse(op, "comm is an intercommunicator, but the ranks must form one group");
  }
  check(MPI_Comm_rank(comm, &rank_));
  check(MPI_Comm_size(comm, &size_));
}

void Communicator::combine(const Combine how, std::uint64_t* const words,
                           const std::int64_t count) const {
  // MPI counts in an int, and some of its implementations count bytes in one too.
  constexpr std::int64_t most_words = std::int64_t{1} << 27;
  // MPICH 4.0 takes the maximum of unsigned integers as if they were signed.
  const auto flip_signs = [&] {
    for (std::int64_t i = 0; how == Combine::max && i < count; ++i) {
      words[i] ^= std::uint64_t{1} << 63;
    }
  };
  flip_signs();
  for (std::int64_t first = 0; first < count; first += most_words) {
    std::uint64_t* const part = words + first;
    const auto size = static_cast<int>(std::min(count - first, most_words));
    if (how == Combine::max) {
      check(MPI_Allreduce(MPI_IN_PLACE, part, size, MPI_INT64_T, MPI_MAX, comm_));
    } else if (how == Combine::sum) {
      check(MPI_Allreduce(MPI_IN_PLACE, part, size, MPI_UINT64_T, MPI_SUM, comm_));
    } else {
      check(MPI_Exscan(MPI_IN_PLACE, part, size, MPI_UINT64_T, MPI_SUM, comm_));
      std::fill_n(part, rank_ == 0 ? size : 0, 0);
    }
  }
  flip_signs();
}

void Communicator::agree(const Facts& facts) {
  const std::uint64_t hash = std::hash<Facts>()(facts);
  std::uint64_t words[] = {claim(), hash, ~hash};
  combine(Combine::max, words, 3);
  if (words[0] == 0 && words[1] != ~words[2]) {
    compare_with_first_rank(facts);
    words[0] = claim();
    combine(Combine::max, words, 1);
  }
  if (words[0] != 0) {
    raise(words[0]);
  }
}

std::uint64_t Communicator::claim() const {
  return failure_ ? std::uint64_t{~steps_done_} << 32 | (low_31_bits - rank_) : 0;
}

void Communicator::raise(const std::uint64_t claim) const {
  const auto root = static_cast<int>(low_31_bits - (claim & low_31_bits));
  const std::string cause = broadcast(rank_ == root ? describe(op_, failure_) : "", root);
  const std::string text = cause.substr(1) + " (on rank " + std::to_string(root) + ")";
  if (cause[0] == invalid) {
    throw std::invalid_argument(text);
  }
  if (cause[0] == out_of_range) {
    throw std::out_of_range(text);
  }
  throw std::runtime_error(text);
}

void Communicator::compare_with_first_rank(const Facts& facts) {
  std::istringstream first_facts(broadcast(facts, 0));
  std::istringstream own_facts(facts);
  attempt([&] {
    for (std::string first, own; getline(first_facts, first) && getline(own_facts, own);) {
      if (first != own) {
        refuse(op_, "the ranks disagree: rank 0 has " + first + ", but rank " +
                        std::to_string(rank_) + " has " + own);
      }
    }
  });
}

std::string Communicator::broadcast(std::string text, const int root) const {
  auto length = static_cast<int>(text.size());
  check(MPI_Bcast(&length, 1, MPI_INT, root, comm_));
  text.resize(length);
  check(MPI_Bcast(text.data(), length, MPI_CHAR, root, comm_));
  return text;
}

void Communicator::check(const int status) const {
  if (status != MPI_SUCCESS) {
    char text[MPI_MAX_ERROR_STRING] = {};
    int length = 0;
    MPI_Error_string(status, text, &length);
    throw std::runtime_error(std::string(op_) + ": MPI failed: " + text);
  }
}

}  // namespace kograd::impl::mpi
