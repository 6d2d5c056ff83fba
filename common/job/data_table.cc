#include "common/job/data_table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/text.h"

namespace gpucmp {
namespace {

// Refuses keys that are known, but not for this kind of data.
void AllowOnly(const TableReader& table, const std::vector<std::string>& keys,
               absl::string_view kind, absl::string_view remedy) {
  for (const std::string& key : table.Keys()) {
    if (std::ranges::find(keys, key) == keys.end())
      table.Fail(key, absl::StrCat(table.Name(), kind, " and takes no ", key, remedy));
  }
}

void ReadFields(const TableReader& table, bool in_buffer, v1::Data& data) {
  const std::vector<TableReader> members = table.TableArray("fields");
  if (members.empty() || table.Has("type")) {
    table.Fail("fields", absl::StrCat(table.Name(), " needs either a type, or fields such as ",
                                      R"([{ type = "int", value = 1 }, { type = "float", ... }])"));
  }
  for (const TableReader& member : members) {
    member.Allow({"type", "count", in_buffer ? "fill" : "value", "name"});
    member.Require("type", R"(type = "float")");
    if (!in_buffer) member.Require("value", "value = 1; or give the struct a count, for a buffer");
    v1::Field& field = *data.add_fields();
    field.set_type(member.String("type"));
    field.set_line(member.Line());
    if (auto count = member.Expression("count")) *field.mutable_count() = *count;
    if (auto fill = member.Expression("fill")) *field.mutable_fill() = *fill;
    for (const v1::Expression& value : member.Expressions("value")) *field.add_value() = value;
  }
}

v1::DataFile NameFile(const TableReader& table, const std::string& key,
                      const std::filesystem::path& folder) {
  v1::DataFile file;
  file.set_name(ValidUtf8((folder / table.String(key)).string()));
  file.set_line(table.Line(key));
  return file;
}

void ReadBuffer(const TableReader& table, const std::filesystem::path& folder, v1::Buffer& buffer) {
  if (!table.Has("file"))
    table.Require("count", R"(count = "n" for a buffer, or value = 1 for a scalar)");
  if (auto count = table.Expression("count")) *buffer.mutable_count() = *count;
  if (auto fill = table.Expression("fill")) *buffer.mutable_fill() = *fill;
  if (auto rtol = table.Expression("rtol")) *buffer.mutable_rtol() = *rtol;
  if (auto atol = table.Expression("atol")) *buffer.mutable_atol() = *atol;
  if (table.Has("file")) *buffer.mutable_file() = NameFile(table, "file", folder);
  if (table.Has("expect")) *buffer.mutable_expect() = NameFile(table, "expect", folder);
  buffer.set_sum(table.Choice<bool>("compare", {{"sum", true}, {"each", false}}));
  buffer.set_role(table.Has("role")
                      ? table.Choice<v1::Buffer::Role>("role", {{"in", v1::Buffer::IN},
                                                                {"out", v1::Buffer::OUT},
                                                                {"inout", v1::Buffer::INOUT},
                                                                {"scratch", v1::Buffer::SCRATCH}})
                      : v1::Buffer::IN);
}

}  // namespace

void ReadData(const TableReader& table, const std::filesystem::path& folder, v1::Data& data) {
  table.Allow({"type", "count", "role", "fill", "rtol", "atol", "value", "file", "expect",
               "compare", "fields", "local"});
  data.set_line(table.Line());
  data.set_type(table.String("type"));
  const bool sized = table.Has("count") || table.Has("file") || table.Has("local");
  if (table.Has("fields")) {
    ReadFields(table, sized, data);
    if (!sized)
      return AllowOnly(table, {"fields"}, " has no count, so it is a struct by value", "");
  } else {
    table.Require("type", R"(type = "float")");
  }
  if (table.Has("value")) {
    AllowOnly(table, {"type", "value"}, " has a value, so it is a scalar",
              "; to set a buffer's contents, write fill");
    for (const v1::Expression& value : table.Expressions("value"))
      *(table.HasList("value") ? data.mutable_lanes()->add_value() : data.mutable_scalar()) = value;
  } else if (auto count = table.Expression("local")) {
    AllowOnly(table, {"type", "fields", "local"}, " is local memory", "");
    *data.mutable_local() = *count;
  } else {
    ReadBuffer(table, folder, *data.mutable_buffer());
  }
}

}  // namespace gpucmp
