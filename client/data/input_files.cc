#include "client/data/input_files.h"

#include <re2/re2.h>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "client/data/npy.h"
#include "common/hash.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

// Any other file's bytes are the values. Taking these for values would measure nonsense.
absl::StatusOr<Array> ReadArray(const std::filesystem::path& path, absl::string_view bytes) {
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (bytes.substr(0, 23) == "version https://git-lfs")
    return absl::InvalidArgumentError("only points to its data; run git lfs pull");
  if (IsNpy(bytes) || extension == ".npy") return ParseNpy(bytes);
  if (extension == ".bin" || extension == ".raw") return Array{bytes, "", ""};
  const bool digits =
      RE2::FullMatch(std::string(bytes.substr(0, 256)), R"([-+.,;eE\s]*\d[-+.,;eE\s\d]{7,})");
  if (!digits &&
      !RE2::FullMatch(extension,
                      R"(\.(npz|csv|tsv|txt|json|mtx|mat|h5|hdf5|pt|pkl|gz|zip|xz|png|jpe?g))"))
    return Array{bytes, "", ""};
  return absl::InvalidArgumentError(
      "is text, or in a format that gpucmp does not read; save one array with numpy.save(), or "
      "name the file .bin if its very "
      "bytes are the values");
}

absl::StatusOr<InputFile> Open(v1::DataFile& file, const PathCheck& check) {
  InputFile input;
  ASSIGN_OR_RETURN(input.path, check(file.name()));
  ASSIGN_OR_RETURN(const Descriptor descriptor, OpenFile(input.path));
  ASSIGN_OR_RETURN(input.mapping, MappedFile::Map(descriptor));
  const absl::StatusOr<Array> array = ReadArray(file.name(), input.mapping.bytes());
  if (!array.ok())
    return absl::InvalidArgumentError(absl::StrCat(file.name(), " ", array.status().message()));
  input.values = array->values;
  input.hash = HashName(input.values);
  file.set_hash(input.hash);
  file.set_bytes(input.values.size());
  file.set_type(array->type);
  file.set_record(array->record);
  return input;
}

}  // namespace

absl::StatusOr<std::vector<InputFile>> OpenInputFiles(v1::Job& job, const PathCheck& check) {
  std::vector<v1::DataFile*> files;
  for (v1::Data& data : *job.mutable_data()) {
    if (data.buffer().has_file()) files.push_back(data.mutable_buffer()->mutable_file());
    if (data.buffer().has_expect()) files.push_back(data.mutable_buffer()->mutable_expect());
  }
  std::vector<InputFile> inputs;
  for (v1::DataFile* file : files) {
    absl::StatusOr<InputFile> input = Open(*file, check);
    if (!input.ok()) {
      return absl::InvalidArgumentError(absl::StrCat(
          Place(job.file(), file->line()), ": ", input.status().message(),
          absl::IsNotFound(input.status()) ? "; paths are relative to the job file" : ""));
    }
    inputs.push_back(*std::move(input));
  }
  return inputs;
}

}  // namespace gpucmp
