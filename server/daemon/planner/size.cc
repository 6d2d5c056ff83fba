#include "server/daemon/planner/size.h"

#include "absl/strings/str_cat.h"
#include "common/job/limits.h"
#include "common/text.h"
#include "common/units.h"

namespace gpucmp {

absl::Status CheckSize(const v1::Job& job) {
  absl::Status status;
  const auto refuse = [&](absl::string_view why) {
    status = absl::InvalidArgumentError(absl::StrCat(Place(job.file(), 0), ": ", why));
  };
  const auto limit = [&](size_t count, size_t most, const char* what) {
    if (count > most && status.ok())
      refuse(absl::StrCat("a job has at most ", FormatCount(static_cast<double>(most)), " ", what));
  };
  // Plans repeat names for every variant, launch and argument.
  const auto name = [&](const std::string& text) {
    limit(text.size(), limits::kNameLength, "characters in a name");
  };
  const auto names = [&](const auto& map) {
    for (const auto& [key, expression] : map) {
      name(key);
      limit(expression.text().size(), limits::kExpressionLength, "characters in an expression");
    }
  };
  if (job.variants().empty())
    refuse("the job has no variants; add [variants.NAME] with source = \"kernel.cl\"");
  name(job.name());
  names(job.params());
  limit(job.variants_size(), limits::kVariants, "variants");
  limit(job.data_size(), limits::kData, "entries in [data]");
  for (const v1::Data& data : job.data()) {
    name(data.name());
    name(data.type());
    name(data.buffer().file().name());
    name(data.buffer().expect().name());
    limit(data.fields_size(), limits::kFields, "fields in a struct");
    limit(data.buffer().fill().text().size(), limits::kExpressionLength,
          "characters in an expression");
    for (const v1::Field& field : data.fields()) {
      name(field.type());
      limit(field.fill().text().size(), limits::kExpressionLength, "characters in an expression");
    }
  }
  for (const v1::Variant& variant : job.variants()) {
    name(variant.name());
    name(variant.source().name());
    name(variant.headers().prefix());
    names(variant.params());
    names(variant.defines());
    limit(job.params().size() + variant.params().size(), limits::kParams, "parameters");
    limit(variant.defines().size(), limits::kDefines, "defines in a variant");
    limit(variant.options().size(), limits::kOptionsLength, "characters of options in a variant");
    limit(variant.headers().files_size(), limits::kHeaders, "headers in a variant");
    limit(variant.headers().include_dirs_size(), limits::kHeaders, "include folders in a variant");
    limit(variant.setup_size() + variant.launches_size(), limits::kLaunches,
          "launches in a variant");
    name(variant.toolkit());
    for (const auto* launches : {&variant.setup(), &variant.launches()}) {
      for (const v1::Launch& launch : *launches) {
        name(launch.kernel());
        name(launch.loop().variable());
        limit(launch.args_size(), limits::kArguments, "arguments in a launch");
        limit(launch.symbols().size(), limits::kArguments, "symbols in a launch");
        for (const auto& entry : launch.symbols()) name(entry.first);
      }
    }
  }
  return status;
}

}  // namespace gpucmp
