#include "server/daemon/unknown_fields.h"

#include <google/protobuf/descriptor.h>
#include <google/protobuf/unknown_field_set.h>

#include <vector>

#include "absl/strings/str_cat.h"

namespace gpucmp {

std::optional<std::string> FindUnknownField(const google::protobuf::Message& message) {
  using google::protobuf::FieldDescriptor;
  std::vector<const google::protobuf::Message*> pending = {&message};
  while (!pending.empty()) {
    const google::protobuf::Message& next = *pending.back();
    pending.pop_back();
    const google::protobuf::Reflection& reflection = *next.GetReflection();
    if (const auto& unknown = reflection.GetUnknownFields(next); !unknown.empty()) {
      return absl::StrCat(next.GetTypeName(), "#", unknown.field(0).number());
    }
    std::vector<const FieldDescriptor*> fields;
    reflection.ListFields(next, &fields);
    for (const FieldDescriptor* field : fields) {
      if (field->cpp_type() == FieldDescriptor::CPPTYPE_ENUM && !field->is_repeated() &&
          field->enum_type()->FindValueByNumber(reflection.GetEnumValue(next, field)) == nullptr) {
        return absl::StrCat(next.GetTypeName(), "#", field->number());
      }
      if (field->cpp_type() != FieldDescriptor::CPPTYPE_MESSAGE) continue;
      if (!field->is_repeated()) pending.push_back(&reflection.GetMessage(next, field));
      for (int i = 0; field->is_repeated() && i < reflection.FieldSize(next, field); ++i) {
        pending.push_back(&reflection.GetRepeatedMessage(next, field, i));
      }
    }
  }
  return std::nullopt;
}

}  // namespace gpucmp
