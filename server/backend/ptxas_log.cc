#include "server/backend/ptxas_log.h"

#include <re2/re2.h>

namespace gpucmp {

v1::Resources ParsePtxasLog(const std::string& log, const std::string& symbol) {
  const RE2 pattern("Function properties for " + RE2::QuoteMeta(symbol) +
                        R"(\s[^\d]*(\d+) bytes stack frame, (\d+) bytes spill stores, )"
                        R"((\d+) bytes spill loads[^U]*Used (\d+) registers([^\n]*))",
                    RE2::Latin1);
  uint32_t stack = 0;
  uint32_t stores = 0;
  uint32_t loads = 0;
  uint32_t registers = 0;
  std::string rest;
  v1::Resources resources;
  if (!RE2::PartialMatch(log, pattern, &stack, &stores, &loads, &registers, &rest))
    return resources;
  uint32_t shared = 0;
  RE2::PartialMatch(rest, R"((\d+) bytes smem)", &shared);
  resources.set_stack_bytes(stack);
  resources.set_spill_store_bytes(stores);
  resources.set_spill_load_bytes(loads);
  resources.set_registers(registers);
  resources.set_shared_bytes(shared);
  return resources;
}

}  // namespace gpucmp
