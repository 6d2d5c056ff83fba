#pragma once

#include <map>
#include <string>

#include "common/job/scope.h"
#include "gpucmp/v1/worker.pb.h"

namespace gpucmp {

// The job's [data] as one variant's launches get it, while they swap its buffers' names. Errors are
// placed at `line`. What it is made from must outlive it.
class Arguments {
 public:
  // `plan` gets the buffers that the variant uses, and every output even if it does not: an output
  // that nothing writes must be noticed.
  static absl::StatusOr<Arguments> Plan(const v1::Job& job, const v1::Variant& variant,
                                        Scope& scope, v1::VariantPlan& plan);

  // `key` is what names it, such as "launch.args".
  absl::StatusOr<v1::ArgumentPlan> Get(const std::string& name, const char* key, int line);
  absl::Status Swap(const v1::Launch& launch);

  // After the last launch: makes each buffer of the plan the one that has its name by then.
  void Finish();

 private:
  struct Entry {
    const v1::Data* data = nullptr;
    v1::Value value;  // Empty if it follows a loop's variable, or is a buffer that is not used.
    int first = 0;    // A buffer's index before any swap.
  };

  Arguments(v1::Api api, Scope& scope, v1::VariantPlan& plan)
      : api_(api), scope_(&scope), plan_(&plan) {}
  absl::StatusOr<Entry*> Find(const std::string& name, const char* key, int line);

  v1::Api api_;
  Scope* scope_;
  v1::VariantPlan* plan_;
  std::map<std::string, Entry> entries_;
};

}  // namespace gpucmp
