#include "client/data/output_files.h"

#include <algorithm>
#include <ranges>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "client/data/npy.h"
#include "common/status_macros.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

// Nothing to a shell or a path but a word.
std::string Escape(const std::string& word) {
  std::string escaped;
  for (const char c : word) {
    const bool plain =
        absl::ascii_isalnum(c) || absl::StrContains(escaped.empty() ? "_" : "_-+=@,.", c);
    escaped += plain && c != '\0' ? std::string(1, c)
                                  : absl::StrFormat("%%%02X", static_cast<unsigned char>(c));
  }
  return escaped.empty() ? "_" : escaped;
}

fs::path Real(const fs::path& path) {
  std::error_code ignored;
  return fs::weakly_canonical(path, ignored);
}

}  // namespace

absl::StatusOr<OutputFiles> OutputFiles::Create(const char* option, const fs::path& folder,
                                                const std::vector<fs::path>& inputs) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error || access(folder.c_str(), W_OK | X_OK) != 0) {
    return absl::InvalidArgumentError(absl::StrCat(option, ": cannot write in ", folder.string(),
                                                   error ? ": " + error.message() : ""));
  }
  OutputFiles files(folder);
  for (const fs::path& input : inputs) files.taken_.insert(Real(input));
  return files;
}

fs::path OutputFiles::NewPath(const std::vector<std::string>& words, const char* extension) {
  std::vector escaped(std::from_range, words | std::views::transform(Escape));
  // A file's name has at most 255 bytes.
  for (std::string& word : escaped) word.resize(std::min<size_t>(word.size(), 240));
  while (absl::StrJoin(escaped, ".").size() > 240)
    std::ranges::max_element(escaped, {}, &std::string::size)->pop_back();
  const std::string stem = absl::StrJoin(escaped, ".");
  fs::path path = folder_ / (stem + extension);
  for (int number = 2; !taken_.insert(Real(path)).second; ++number)
    path = folder_ / absl::StrCat(stem, ".", number, extension);
  return path;
}

absl::Status OutputFiles::Add(const std::vector<std::string>& words, const char* extension,
                              const std::string& text) {
  if (text.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(WriteFile(NewPath(words, extension), text));
  ++count_;
  return absl::OkStatus();
}

absl::Status OutputFiles::Add(std::vector<std::string> words, const v1::OutputChunk& chunk) {
  words.insert(words.end(), {chunk.variant(), chunk.buffer()});
  if (chunk.offset() == 0) {
    open_.erase(words);
    ASSIGN_OR_RETURN(PendingFile fresh, PendingFile::Create(NewPath(words, ".npy")));
    RETURN_IF_ERROR(fresh.Append(NpyHeader(chunk)));
    open_.try_emplace(words, std::move(fresh), 0);
  }
  const auto found = open_.find(words);
  if (found == open_.end() || chunk.offset() != found->second.second)
    return absl::DataLossError("the outputs came out of order");
  auto& [file, written] = found->second;
  RETURN_IF_ERROR(file.Append(chunk.content()));
  written += chunk.content().size();
  if (written != chunk.count() * chunk.element_bytes()) return absl::OkStatus();
  RETURN_IF_ERROR(file.Publish());
  open_.erase(found);
  ++count_;
  return absl::OkStatus();
}

}  // namespace gpucmp
