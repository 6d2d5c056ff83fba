#include "common/job/job_file.h"

#include <algorithm>
#include <map>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "common/job/data_table.h"
#include "common/job/headers.h"
#include "common/job/limits.h"
#include "common/job/options.h"
#include "common/job/table_reader.h"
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

using Launches = google::protobuf::RepeatedPtrField<v1::Launch>;

void ReadLoop(const TableReader& table, v1::Launch& launch) {
  const TableReader loop = table.Table("for");
  const std::vector<std::string> variables = loop.Keys();
  if (variables.size() > 1)
    table.Fail("for",
               R"(a loop has one variable; for two, count to "n * m" and use % and floor())");
  launch.clear_loop();
  if (variables.empty()) return;
  launch.mutable_loop()->set_variable(variables[0]);
  if (auto count = loop.Expression(variables[0])) *launch.mutable_loop()->mutable_count() = *count;
}

// Sets the keys that `table` has and leaves the others, which is how a variant overrides them.
void ReadLaunch(const TableReader& table, v1::Launch& launch) {
  table.Allow(
      {"kernel", "args", "threads", "grid", "group", "shared_bytes", "for", "swap", "symbols"});
  if (table.Has("for")) ReadLoop(table, launch);
  if (table.Has("swap")) {
    const std::vector<std::string> names = table.Strings("swap");
    launch.mutable_swap()->Assign(names.begin(), names.end());
    launch.set_swap_line(table.Line("swap"));
  }
  if (table.Has("symbols")) {
    const TableReader symbols = table.Table("symbols");
    launch.clear_symbols();
    for (const std::string& name : symbols.Keys())
      (*launch.mutable_symbols())[name] = symbols.String(name);
    launch.set_symbols_line(table.Line("symbols"));
  }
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

// Applies the `launch` or `setup` key of the job or of a variant to the launches so far.
void ReadLaunches(const TableReader& owner, const std::string& key, Launches& launches) {
  if (owner.HasList(key)) {
    launches.Clear();
    for (const TableReader& table : owner.TableArray(key)) ReadLaunch(table, *launches.Add());
  } else if (owner.Has(key)) {
    if (launches.empty()) launches.Add();
    for (v1::Launch& launch : launches) ReadLaunch(owner.Table(key), launch);
  }
}

// The keys that the job and its variants both have.
void ReadShared(const TableReader& owner, v1::Variant& variant) {
  ReadExpressionMap(owner.Table("defines"), *variant.mutable_defines());
  ReadLaunches(owner, "launch", *variant.mutable_launches());
  ReadLaunches(owner, "setup", *variant.mutable_setup());
}

void ReadSource(const TableReader& table, const std::filesystem::path& folder,
                const FileReader& read, v1::Variant& variant) {
  table.Require("source", "source = \"kernel.cu\"");
  const std::filesystem::path path = (folder / table.String("source")).lexically_normal();
  const auto [api, format] = KindOfSource(path);
  variant.mutable_source()->set_format(format);
  variant.set_api(table.Has("api")
                      ? table.Choice<v1::Api>("api", {{"cuda", v1::CUDA}, {"opencl", v1::OPENCL}})
                      : api);
  if (variant.api() == v1::API_UNSPECIFIED) {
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
  if (variant.source().format() != v1::Source::FORMAT_UNSPECIFIED) return;
  absl::StatusOr<v1::Headers> headers = FindHeaders(
      folder / table.String("source"), variant.source().content(), std::move(include_dirs), read);
  if (!headers.ok()) return table.Fail("source", headers.status().message());
  if (!headers->files().empty()) *variant.mutable_headers() = *std::move(headers);
}

void ReadVariants(const TableReader& root, const std::filesystem::path& folder,
                  const FileReader& read, v1::Job& job) {
  v1::Variant shared;
  ReadShared(root, shared);
  const TableReader variants = root.Table("variants");
  const std::vector<std::string> names = variants.Keys();
  if (names.size() > limits::kVariants) {
    return variants.Fail(names.back(),
                         absl::StrCat("a job has at most ", limits::kVariants, " variants"));
  }
  for (const std::string& name : names) {
    const TableReader table = variants.Table(name);
    table.Allow({"source", "api", "options", "defines", "params", "launch", "setup", "include_dirs",
                 "compiler", "toolkit"});
    v1::Variant& variant = *job.add_variants() = shared;
    variant.set_name(name);
    variant.set_line(table.Line());
    variant.set_options(table.String("options"));
    ReadSource(table, folder, read, variant);
    ReadHeaders(table, folder, read, variant);
    variant.set_compiler(
        table.Choice<v1::CudaCompiler>("compiler", {{"nvrtc", v1::NVRTC}, {"nvcc", v1::NVCC}}));
    variant.set_toolkit(table.String("toolkit"));
    ReadExpressionMap(table.Table("params"), *variant.mutable_params());
    ReadShared(table, variant);
  }
}

void ReadVersion(const TableReader& root, v1::Job& job) {
  const std::optional<v1::Expression> given = root.Expression("version");
  uint32_t version = 0;
  if (given && !absl::SimpleAtoi(given->text(), &version))
    root.Fail("version", "a version is a whole number, such as 2");
  job.set_version(version);
}

void ReadProbe(const TableReader& root, v1::Job& job) {
  using Probe = v1::Probe;
  const auto [kind, pinned] = root.Choice<std::pair<Probe::Kind, bool>>(
      "probe", {{"launch", {Probe::LAUNCH, false}},
                {"upload", {Probe::UPLOAD, false}},
                {"download", {Probe::DOWNLOAD, false}},
                {"pinned-upload", {Probe::UPLOAD, true}},
                {"pinned-download", {Probe::DOWNLOAD, true}},
                {"build", {Probe::BUILD, false}},
                {"start", {Probe::START, false}}});
  if (kind == Probe::KIND_UNSPECIFIED) return;
  job.mutable_probe()->set_kind(kind);
  job.mutable_probe()->set_pinned(pinned);
}

void ReadWork(const TableReader& table, v1::Job& job) {
  table.Allow({"bytes", "flops", "operations", "steps", "limit"});
  for (const auto& [key, amount] : {std::pair{"bytes", &v1::Work::mutable_bytes},
                                    {"flops", &v1::Work::mutable_flops},
                                    {"operations", &v1::Work::mutable_operations},
                                    {"steps", &v1::Work::mutable_steps}}) {
    if (auto given = table.Expression(key)) *(job.mutable_work()->*amount)() = *given;
  }
  if (table.Has("limit"))
    job.mutable_work()->set_limit(
        table.Word("limit", {"memory", "local", "fp32", "fp64", "int32", "special", "none"}));
}

}  // namespace

std::pair<v1::Api, v1::Source::Format> KindOfSource(const std::filesystem::path& path) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (extension == ".ptx") return {v1::CUDA, v1::Source::PTX};
  if (extension == ".cubin") return {v1::CUDA, v1::Source::CUBIN};
  return {extension == ".cu" || extension == ".cuh" ? v1::CUDA
          : extension == ".cl"                      ? v1::OPENCL
                                                    : v1::API_UNSPECIFIED,
          v1::Source::FORMAT_UNSPECIFIED};
}

absl::StatusOr<v1::Job> LoadJobFile(const std::filesystem::path& path, const FileReader& read) {
  v1::Job job;
  job.set_file(ValidUtf8(path.string()));
  const absl::StatusOr<std::string> text = read(path, limits::kJobFileBytes);
  if (!text.ok()) return absl::InvalidArgumentError(text.status().message());
  ASSIGN_OR_RETURN(const toml::table document, ParseToml(*text, job.file()));

  absl::Status problem;
  const TableReader root(document, "", job.file(), &problem);
  root.Allow({"name", "description", "version", "probe", "params", "data", "launch", "defines",
              "work", "setup", "variants"});
  job.set_name(root.Has("name") ? root.String("name") : ValidUtf8(path.stem().string()));
  job.set_description(root.String("description"));
  ReadVersion(root, job);
  ReadProbe(root, job);
  ReadExpressionMap(root.Table("params"), *job.mutable_params());
  const TableReader all_data = root.Table("data");
  for (const std::string& name : all_data.Keys()) {
    v1::Data& data = *job.add_data();
    data.set_name(name);
    ReadData(all_data.Table(name), path.parent_path(), data);
  }
  ReadWork(root.Table("work"), job);
  ReadVariants(root, path.parent_path(), read, job);
  RETURN_IF_ERROR(problem);
  return job;
}

}  // namespace gpucmp
