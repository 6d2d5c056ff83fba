#include "common/job/headers.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "absl/strings/str_cat.h"
#include "common/files.h"
#include "common/job/limits.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

namespace fs = std::filesystem;

fs::path Normal(const fs::path& path) {
  std::error_code ignored;
  return fs::absolute(path / "", ignored).lexically_normal().parent_path();
}

class Search {
 public:
  Search(std::vector<fs::path> include_dirs, const FileReader& read)
      : include_dirs_(std::move(include_dirs)), read_(read) {}

  absl::Status Scan(const fs::path& file, const std::string& content) {
    static const RE2* const include = new RE2(
        R"((?m)^(?:\xEF\xBB\xBF)?[ \t]*#[ \t]*include[ \t]*(["<])([^">/\n\x00][^">\n\x00]*)[">])",
        RE2::Latin1);
    re2::StringPiece rest = content;
    std::string bracket;
    for (std::string name; RE2::FindAndConsume(&rest, *include, &bracket, &name);) {
      if (!asked_.insert({file.parent_path(), bracket + name}).second) continue;
      std::vector<fs::path> folders = include_dirs_;
      if (bracket == "\"") folders.insert(folders.begin(), file.parent_path());
      RETURN_IF_ERROR(Follow(folders, name));
    }
    return absl::OkStatus();
  }

  // Lays the files out under the nearest folder that holds them all, so that ".." still works.
  v1::Headers Tree() const {
    v1::Headers headers;
    if (files_.empty()) return headers;
    std::vector<fs::path> searched;
    for (const fs::path& folder : include_dirs_) {
      if (searched.empty() || used_.contains(folder)) searched.push_back(Normal(folder));
    }
    fs::path root = searched[0];
    const auto cover = [&](const fs::path& path) {
      while (!IsWithin(path, root)) root = root.parent_path();
    };
    for (const fs::path& folder : searched) cover(folder);
    for (const auto& entry : files_) cover(entry.first);
    for (const fs::path& folder : passed_) cover(folder);
    for (const fs::path& folder : searched)
      headers.add_include_dirs(ValidUtf8(folder.lexically_relative(root).string()));
    for (const auto& [path, content] : files_) {
      v1::Source& file = *headers.add_files();
      file.set_name(ValidUtf8(path.lexically_relative(root).string()));
      file.set_content(content);
    }
    const fs::path shown = include_dirs_[0] / root.lexically_relative(searched[0]) / "";
    if (shown.lexically_normal() != ".")
      headers.set_prefix(ValidUtf8(shown.lexically_normal().string()));
    return headers;
  }

 private:
  absl::Status Follow(const std::vector<fs::path>& folders, const std::string& name) {
    for (const fs::path& folder : folders) {
      const fs::path path = folder / name;
      if (!files_.contains(Normal(path))) {
        absl::StatusOr<std::string> content = read_(path, limits::kSourceBytes);
        if (absl::IsNotFound(content.status()) || absl::IsFailedPrecondition(content.status()))
          continue;
        RETURN_IF_ERROR(content.status());
        if (files_.size() == limits::kHeaders) {
          return absl::InvalidArgumentError(
              absl::StrCat("a source includes at most ", limits::kHeaders, " headers"));
        }
        RETURN_IF_ERROR(Scan(path, files_[Normal(path)] = *std::move(content)));
      }
      used_.insert(folder);
      fs::path way = folder;
      for (const fs::path& step : fs::path(name)) passed_.insert(Normal(way /= step));
      break;
    }
    return absl::OkStatus();
  }

  std::vector<fs::path> include_dirs_;  // The source's own folder first.
  const FileReader& read_;
  std::map<fs::path, std::string> files_;
  std::set<fs::path> used_;
  std::set<fs::path> passed_;  // A name may leave a folder by ".." and come back into it.
  std::set<std::pair<fs::path, std::string>> asked_;
};

}  // namespace

absl::StatusOr<v1::Headers> FindHeaders(const fs::path& source, const std::string& content,
                                        std::vector<fs::path> include_dirs,
                                        const FileReader& read) {
  const fs::path folder = source.has_parent_path() ? source.parent_path() : ".";
  // Pasted flags often name the system's or a toolkit's headers. The daemon's host has its own.
  std::erase_if(include_dirs, [&](const fs::path& other) {
    return std::ranges::any_of(std::array{"cuda_runtime_api.h", "stdio.h"}, [&](const char* name) {
      return !absl::IsNotFound(read(other / name, 0).status());
    });
  });
  include_dirs.insert(include_dirs.begin(), folder);
  Search search(std::move(include_dirs), read);
  RETURN_IF_ERROR(search.Scan(folder / source.filename(), content));
  return search.Tree();
}

}  // namespace gpucmp
