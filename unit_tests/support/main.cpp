#define CATCH_CONFIG_RUNNER
#include "support/backend.hpp"
#include "support/catch.hpp"

#include <string>
#include <vector>

// NOLINTNEXTLINE(bugprone-exception-escape): an error outside a test should end the run.
int main(int argc, char** argv) {
  Catch::Session session;
  if (const int status = session.applyCommandLine(argc, argv); status != 0) {
    return status;
  }
  // Listing the tests must work without a GPU, and one test starts and ends Kokkos itself.
  const auto& options = session.configData();
  if (options.showHelp || options.listTests || options.listTags ||
      options.testsOrTags == std::vector<std::string>{"[lifecycle]"}) {
    return session.run();
  }
  return kograd::test::with_kokkos([&] { return session.run(); });
}
