#include "server/backend/cuda/disassembler.h"

#include <unistd.h>

#include "absl/cleanup/cleanup.h"
#include "common/environment.h"
#include "common/files.h"
#include "common/process.h"
#include "common/status_macros.h"
#include "common/text.h"
#include "server/backend/cuda/toolkits.h"

namespace gpucmp {

absl::StatusOr<std::string> DisassembleCubin(const std::vector<v1::Toolkit>& toolkits,
                                             const std::string& cubin) {
  std::string name = "cubin-XXXXXX";
  const Descriptor file(mkstemp(name.data()));
  if (!file.valid()) return SystemError("cannot run nvdisasm");
  const absl::Cleanup remove = [&] { unlink(name.c_str()); };
  RETURN_IF_ERROR(WriteAll(file.get(), cubin));
  absl::Status failure = absl::UnavailableError("no CUDA toolkit of this host has nvdisasm");
  for (const v1::Toolkit& toolkit : toolkits) {
    const std::string program = ProgramOf(toolkit, "nvdisasm");
    if (program.empty()) continue;
    ASSIGN_OR_RETURN(Finished done, RunToEnd({program, "--print-code", "--no-dataflow", name},
                                             WorkerEnvironment(), size_t{64} << 20));
    if (done.wait_status == 0) return std::move(done.output);
    failure = absl::UnavailableError(OneLine(done.output));
  }
  return failure;
}

}  // namespace gpucmp
