#include "common/job/job_file.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "common/job/headers.h"
#include "common/job/limits.h"
#include "common/job/options.h"
#include "common/job/table_reader.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

using ExpressionMap = google::protobuf::Map<std::string, v1::Expression>;

void ReadExpressionMap(const TableReader& table, ExpressionMap& map) {
  for (const std::string& key : table.Keys()) {
    if (auto expression = table.Expression(key)) map[key] = *expression;
  }
}

template <typename Enum>
Enum ReadChoice(const TableReader& table, const std::string& key,
                const std::map<std::string, Enum>& choices) {
  const std::string word = table.String(key);
  if (const auto choice = choices.find(absl::AsciiStrToLower(word)); choice != choices.end()) {
    return choice->second;
  }
  table.Fail(key, absl::StrCat("unknown ", key, " ", Quote(word), Suggest(word, Keys(choices))));
  return {};
}

void ReadBuffer(const TableReader& table, v1::Buffer& buffer) {
  table.Require("count", "count = \"n\" for a buffer, or value = 1 for a scalar");
  if (auto count = table.Expression("count")) *buffer.mutable_count() = *count;
  if (auto fill = table.Expression("fill")) *buffer.mutable_fill() = *fill;
  if (auto rtol = table.Expression("rtol")) *buffer.mutable_rtol() = *rtol;
  if (auto atol = table.Expression("atol")) *buffer.mutable_atol() = *atol;
  buffer.set_role(v1::Buffer::IN);
  if (table.Has("role")) {
    buffer.set_role(ReadChoice<v1::Buffer::Role>(table, "role",
                                                 {{"in", v1::Buffer::IN},
                                                  {"out", v1::Buffer::OUT},
                                                  {"inout", v1::Buffer::INOUT},
                                                  {"scratch", v1::Buffer::SCRATCH}}));
  }
}

void ReadData(const TableReader& table, v1::Data& data) {
  table.Allow({"type", "count", "role", "fill", "rtol", "atol", "value"},
              {"file", "expect", "compare", "fields", "local"});
  table.Require("type", "type = \"float\"");
  data.set_line(table.Line());
  data.set_type(table.String("type"));
  const std::optional<v1::Expression> value = table.Expression("value");
  if (!value) return ReadBuffer(table, *data.mutable_buffer());
  *data.mutable_scalar() = *value;
  for (const std::string& key : table.Keys()) {
    if (key != "type" && key != "value") {
      table.Fail(key, absl::StrCat(table.Name(), " has a value, so it is a scalar and takes no ",
                                   key, "; to set a buffer's contents, write fill"));
    }
  }
}

// Sets the keys that `table` has and leaves the others, which is how a variant overrides them.
void ReadLaunch(const TableReader& table, v1::Launch& launch) {
  table.Allow({"kernel", "args", "threads", "grid", "group", "shared_bytes"},
              {"for", "swap", "symbols"});
  if (table.Has("kernel")) {
    launch.set_kernel(table.String("kernel"));
    launch.set_kernel_line(table.Line("kernel"));
  }
  if (table.Has("args")) {
    const std::vector<std::string> args = table.Strings("args");
    launch.mutable_args()->Assign(args.begin(), args.end());
    launch.set_args_line(table.Line("args"));
  }
  if (table.Has("threads") || table.Has("grid")) {
    launch.clear_threads();
    launch.clear_grid();
  }
  for (const auto& [key, sizes] : {std::pair{"threads", launch.mutable_threads()},
                                   {"grid", launch.mutable_grid()},
                                   {"group", launch.mutable_group()}}) {
    const std::vector<v1::Expression> given = table.Expressions(key);
    if (!given.empty()) sizes->Assign(given.begin(), given.end());
  }
  if (auto bytes = table.Expression("shared_bytes")) *launch.mutable_shared_bytes() = *bytes;
}

// Applies the `launch` key of the job or of a variant to the launches so far.
void ReadLaunches(const TableReader& owner, v1::Variant& variant) {
  if (const std::vector<TableReader> list = owner.TableArray("launch"); !list.empty()) {
    variant.clear_launches();
    for (const TableReader& table : list) ReadLaunch(table, *variant.add_launches());
  } else if (owner.Has("launch")) {
    if (variant.launches().empty()) variant.add_launches();
    for (v1::Launch& launch : *variant.mutable_launches())
      ReadLaunch(owner.Table("launch"), launch);
  }
}

void ReadSource(const TableReader& table, const std::filesystem::path& folder,
                const FileReader& read, v1::Variant& variant) {
  table.Require("source", "source = \"kernel.cu\"");
  const std::filesystem::path path = (folder / table.String("source")).lexically_normal();
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension == ".ptx" || extension == ".cubin") {
    table.Fail("source", absl::StrCat(extension, " sources are not supported by this version"));
  } else if (table.Has("api")) {
    variant.set_api(
        ReadChoice<v1::Api>(table, "api", {{"cuda", v1::CUDA}, {"opencl", v1::OPENCL}}));
  } else if (extension == ".cu" || extension == ".cl") {
    variant.set_api(extension == ".cu" ? v1::CUDA : v1::OPENCL);
  } else {
    table.Fail("source", absl::StrCat("the name ", Quote(table.String("source")),
                                      R"( does not tell the API; add api = "cuda" or "opencl")"));
  }
  absl::StatusOr<std::string> content = read(folder / table.String("source"), limits::kSourceBytes);
  if (!content.ok()) {
    return table.Fail("source", absl::StrCat(content.status().message(),
                                             absl::IsNotFound(content.status())
                                                 ? "; paths are relative to the job file"
                                                 : ""));
  }
  variant.mutable_source()->set_name(ValidUtf8(path.string()));
  variant.mutable_source()->set_content(*std::move(content));
}

void ReadHeaders(const TableReader& table, const std::filesystem::path& folder,
                 const FileReader& read, v1::Variant& variant) {
  std::vector<std::filesystem::path> include_dirs;
  for (const std::string& name : table.Strings("include_dirs"))
    include_dirs.push_back(folder / name);
  for (const std::string& name : TakeIncludeDirs(*variant.mutable_options()))
    include_dirs.push_back(folder / name);
  absl::StatusOr<v1::Headers> headers = FindHeaders(
      folder / table.String("source"), variant.source().content(), std::move(include_dirs), read);
  if (!headers.ok()) return table.Fail("source", headers.status().message());
  if (!headers->files().empty()) *variant.mutable_headers() = *std::move(headers);
}

void ReadVariants(const TableReader& root, const std::filesystem::path& folder,
                  const FileReader& read, v1::Job& job) {
  v1::Variant shared;
  ReadExpressionMap(root.Table("defines"), *shared.mutable_defines());
  ReadLaunches(root, shared);
  const TableReader variants = root.Table("variants");
  const std::vector<std::string> names = variants.Keys();
  if (names.size() > limits::kVariants) {
    return variants.Fail(names.back(),
                         absl::StrCat("a job has at most ", limits::kVariants, " variants"));
  }
  for (const std::string& name : names) {
    const TableReader table = variants.Table(name);
    table.Allow({"source", "api", "options", "defines", "params", "launch", "include_dirs"},
                {"compiler", "toolkit"});
    v1::Variant& variant = *job.add_variants() = shared;
    variant.set_name(name);
    variant.set_line(table.Line());
    variant.set_options(table.String("options"));
    ReadSource(table, folder, read, variant);
    ReadHeaders(table, folder, read, variant);
    ReadExpressionMap(table.Table("defines"), *variant.mutable_defines());
    ReadExpressionMap(table.Table("params"), *variant.mutable_params());
    ReadLaunches(table, variant);
  }
}

absl::StatusOr<toml::table> ParseToml(const std::string& text, const std::string& file) {
  if (absl::StrContains(text, '\0')) {
    return absl::InvalidArgumentError(
        absl::StrCat(file, ": it holds zero bytes, as UTF-16 does; save it as UTF-8"));
  }
  // toml++ does not limit how deeply dotted keys nest, and overflows the stack on thousands.
  if (std::ranges::count(text, '.') > limits::kJobFileDots) {
    return absl::InvalidArgumentError(
        absl::StrCat(file, ": a job file has at most ", limits::kJobFileDots, " dots"));
  }
  try {
    return toml::parse(text);
  } catch (const toml::parse_error& error) {
    return absl::InvalidArgumentError(
        absl::StrCat(Place(file, static_cast<int>(error.source().begin.line)),
                     ": not valid TOML: ", ValidUtf8(std::string(error.description()))));
  }
}

}  // namespace

absl::StatusOr<v1::Job> LoadJobFile(const std::filesystem::path& path, const FileReader& read) {
  v1::Job job;
  job.set_file(ValidUtf8(path.string()));
  const absl::StatusOr<std::string> text = read(path, limits::kJobFileBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  ASSIGN_OR_RETURN(const toml::table document, ParseToml(*text, job.file()));

  absl::Status problem;
  const TableReader root(document, "", job.file(), &problem);
  root.Allow({"name", "description", "params", "data", "launch", "defines", "work", "variants"},
             {"setup"});
  job.set_name(root.Has("name") ? root.String("name") : ValidUtf8(path.stem().string()));
  job.set_description(root.String("description"));
  ReadExpressionMap(root.Table("params"), *job.mutable_params());
  const TableReader all_data = root.Table("data");
  for (const std::string& name : all_data.Keys()) {
    v1::Data& data = *job.add_data();
    data.set_name(name);
    ReadData(all_data.Table(name), data);
  }
  const TableReader work = root.Table("work");
  work.Allow({"bytes", "flops"});
  if (auto bytes = work.Expression("bytes")) *job.mutable_work()->mutable_bytes() = *bytes;
  if (auto flops = work.Expression("flops")) *job.mutable_work()->mutable_flops() = *flops;
  ReadVariants(root, path.parent_path(), read, job);
  RETURN_IF_ERROR(problem);
  return job;
}

}  // namespace gpucmp
