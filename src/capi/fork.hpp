/// \file
/// Finds out about a fork that happened before the library was loaded, which no handler saw.
#pragma once

#include <fstream>
#include <sstream>
#include <string>

namespace kograd::impl::capi {

/// Whether this process is a fork that has not called `exec` since. Only Linux tells, in the ninth
/// field of /proc/self/stat. It is GNU's OpenMP there that waits for threads that a fork has lost.
inline bool is_fork_without_exec() {
  constexpr unsigned long forked_without_exec = 0x40;  // The kernel's PF_FORKNOEXEC.
  std::string stat;
  std::getline(std::ifstream("/proc/self/stat"), stat, '\0');
  // The second field is the program's name in parentheses, which may hold any character.
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string skipped;
  for (int field = 3; field < 9; ++field) {
    fields >> skipped;
  }
  unsigned long flags = 0;
  fields >> flags;
  return (flags & forked_without_exec) != 0;
}

}  // namespace kograd::impl::capi
