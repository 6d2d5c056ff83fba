#include "client/init/listing.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/init/source_text.h"
#include "common/job/type.h"
#include "common/spelling.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

using VariantResult = v1::VariantResult;

// With or without its namespace and its template's arguments.
bool IsCalled(const std::string& kernel, const std::string& name) {
  const auto bare = [](const std::string& text) { return "::" + text.substr(0, text.find('<')); };
  return bare(kernel).ends_with(bare(name));
}

// The type that the listed kernels work on, for templates' arguments.
std::string ElementType(const v1::Result& result) {
  for (const VariantResult& variant : result.variants()) {
    for (const v1::KernelInfo& kernel : variant.kernels()) {
      for (const v1::Parameter& parameter : kernel.parameters()) {
        const std::string& type = parameter.type();
        if (parameter.kind() == v1::Parameter::POINTER &&
            (type == "float" || type == "double" || type == "int"))
          return type;
      }
    }
  }
  return "float";
}

uint64_t GroupSize(const v1::Result& result) {
  for (const VariantResult& variant : result.variants()) {
    for (const v1::KernelInfo& kernel : variant.kernels()) {
      if (!kernel.required_group().empty()) return kernel.required_group(0);
    }
  }
  return 256;
}

// A template that its source never uses has no kernel until one is named.
void AddInstances(v1::Job job, int index, const std::string& wanted, const v1::Result& listed,
                  AskCompilers ask, Listing& listing) {
  v1::Variant variant = job.variants(index);
  const bool exact = absl::StrContains(wanted, '<');
  for (const std::string& instance :
       GuessInstances(listing.code, ElementType(listed), GroupSize(listed))) {
    const auto has = [&](const v1::KernelInfo& kernel) {
      return IsCalled(kernel.name(), instance);
    };
    if (exact ? IsCalled(wanted, instance) : std::ranges::none_of(listing.kernels, has))
      variant.add_launches()->set_kernel(exact ? wanted : instance);
  }
  if (variant.launches().empty()) return;
  job.clear_variants();
  *job.add_variants() = variant;
  const absl::StatusOr<v1::Result> result = ask(job);
  if (exact) listing.kernels.clear();
  if (!result.ok() || result->variants().empty() || result->variants(0).kernels().empty()) return;
  listing.kernels.insert(listing.kernels.end(), result->variants(0).kernels().begin(),
                         result->variants(0).kernels().end());
  if (!exact) listing.remark = "the arguments of its templates";
}

absl::Status Choose(const std::vector<std::string>& wanted, std::vector<Listing>& listings) {
  bool found = wanted.empty();
  std::vector<std::string> names;
  for (size_t index = 0; index < listings.size() && !wanted.empty(); ++index) {
    std::vector<v1::KernelInfo>& kernels = listings[index].kernels;
    const std::string& name = wanted[std::min(index, wanted.size() - 1)];
    const auto other = [&](const v1::KernelInfo& kernel) { return !IsCalled(kernel.name(), name); };
    if (wanted.size() > 1) names.clear();
    for (const v1::KernelInfo& kernel : kernels) names.push_back(kernel.name());
    if (!std::ranges::all_of(kernels, other)) {
      std::erase_if(kernels, other);
      found = true;
    } else if (wanted.size() > 1 && !kernels.empty()) {
      return absl::InvalidArgumentError(
          absl::StrCat(listings[index].path, " has no kernel ", Quote(name), Suggest(name, names)));
    }
  }
  if (found) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("no source has a kernel ", Quote(wanted[0]), Suggest(wanted[0], names)));
}

// A source that this host cannot compile is taken to match another, so that the job can be written
// here and run elsewhere.
absl::Status FillGaps(const v1::Result& result, std::vector<Listing>& listings) {
  const auto model =
      std::ranges::find_if(listings, [](const Listing& one) { return !one.kernels.empty(); });
  for (int index = 0; index < result.variants_size(); ++index) {
    Listing& listing = listings[index];
    const VariantResult& variant = result.variants(index);
    if (!listing.kernels.empty()) continue;
    if (variant.status() == VariantResult::SKIPPED) {
      return absl::InvalidArgumentError(absl::StrCat(
          listing.path, " has no kernel",
          absl::StrContains(listing.code, "template")
              ? "; name a template with its arguments, as in --kernel 'sum<float, 256>'"
              : ""));
    }
    if (model == listings.end())
      return absl::UnavailableError(absl::StrCat(listing.path, ": ", variant.message()));
    listing.kernels = model->kernels;
    for (v1::KernelInfo& kernel : listing.kernels) {
      auto& parameters = *kernel.mutable_parameters();
      if (listing.api != v1::CUDA) continue;
      const auto locals =
          std::ranges::remove(parameters, v1::Parameter::LOCAL, &v1::Parameter::kind);
      parameters.erase(locals.begin(), locals.end());
    }
    listing.remark = absl::StrCat("it has the kernels of ", model->path,
                                  ", since no compiler for it could be asked");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ListKernels(const v1::Job& job, const std::vector<std::string>& wanted,
                         AskCompilers ask, std::vector<Listing>& listings) {
  ASSIGN_OR_RETURN(const v1::Result result, ask(job));
  if (result.variants_size() != job.variants_size())
    return absl::DataLossError("the daemon's answer does not fit the job");
  for (int index = 0; index < job.variants_size(); ++index) {
    const VariantResult& variant = result.variants(index);
    if (variant.status() == VariantResult::BUILD_FAILED ||
        variant.status() == VariantResult::INVALID) {
      return absl::InvalidArgumentError(absl::StrCat(
          variant.message(),
          "\nGive macros that it needs with -D NAME=VALUE, and folders of headers with -I."));
    }
    Listing& listing = listings[index];
    listing.code = CodeOf(job.variants(index));
    listing.kernels.assign(variant.kernels().begin(), variant.kernels().end());
    if (listing.api != v1::CUDA || variant.status() != VariantResult::SKIPPED) continue;
    AddInstances(job, index,
                 wanted.empty() ? "" : wanted[std::min<size_t>(index, wanted.size() - 1)], result,
                 ask, listing);
  }
  RETURN_IF_ERROR(FillGaps(result, listings));
  return Choose(wanted, listings);
}

}  // namespace gpucmp
