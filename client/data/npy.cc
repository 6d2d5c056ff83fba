#include "client/data/npy.h"

#include <re2/re2.h>

#include <cstring>

#include "absl/strings/str_cat.h"
#include "common/job/limits.h"
#include "common/job/type.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

constexpr absl::string_view kMagic = "\x93NUMPY";

absl::Status Refuse(absl::string_view why) { return absl::InvalidArgumentError(why); }

std::string CodeOf(Type type) {
  return absl::StrCat(type.kind == Type::kFloat    ? "f"
                      : type.kind == Type::kSigned ? "i"
                                                   : "u",
                      type.width);
}

// Sets the array's type from a dtype such as "<f4", and returns the size of one item.
absl::StatusOr<uint64_t> ReadType(const std::string& dtype, Array& array) {
  std::string code;
  uint64_t bytes = 0;
  if (RE2::FullMatch(dtype, R"([<|=]([biufcV])(\d{1,6}))", &code, &bytes)) {
    if (code == "V") return array.record.assign(bytes, '.').size();
    const std::string lane = code == "b"   ? "u1"
                             : code == "c" ? absl::StrCat("f", bytes / 2)
                                           : absl::StrCat(code, bytes);
    for (const std::string& name : ScalarTypeNames()) {
      if (CodeOf(ParseType(name).value()) == lane) array.type = name;
    }
  }
  if (!array.type.empty()) return bytes;
  return Refuse(absl::StrCat("holds values of NumPy's type ", Quote(dtype),
                             ", which no kernel takes; convert them with .astype()"));
}

// From a list such as [('id', '<i4'), ('', '|V4'), ('at', '<f8', (3,))].
absl::StatusOr<uint64_t> ReadRecord(re2::StringPiece list, Array& array) {
  const RE2 field(R"re(,\s*['"]([<|=]\w+)['"]\s*(?:,\s*\(([\d\s,]*)\))?\s*\))re", RE2::Latin1);
  std::string dtype;
  for (re2::StringPiece shape; RE2::FindAndConsume(&list, field, &dtype, &shape);) {
    Array member;
    ASSIGN_OR_RETURN(uint64_t bytes, ReadType(dtype, member));
    for (uint16_t size = 0;
         bytes <= limits::kStructBytes && RE2::FindAndConsume(&shape, R"((\d+))", &size);)
      bytes *= size;
    if (array.record.size() + bytes > limits::kStructBytes)
      return Refuse("holds larger records than a job's structs can be");
    const std::optional<Type> type = ParseType(member.type);
    array.record += type ? SpellLanes(*type, bytes / type->width) : std::string(bytes, '.');
  }
  return array.record.size();
}

}  // namespace

bool IsNpy(absl::string_view file) { return file.substr(0, kMagic.size()) == kMagic; }

absl::StatusOr<Array> ParseNpy(absl::string_view file) {
  absl::Status damaged = Refuse("is not a whole .npy file; save it again with numpy.save()");
  if (!IsNpy(file) || file.size() < 12) return damaged;
  // The header's length has two bytes in version 1, and four in later ones.
  const size_t start = file[6] == 1 ? 10 : 12;
  uint32_t length = 0;
  std::memcpy(&length, file.data() + 8, start - 8);
  if (length > file.size() - start) return damaged;
  const re2::StringPiece header(file.data() + start, length);
  const auto find = [&](const char* pattern, auto*... parts) {
    return RE2::PartialMatch(header, RE2(pattern, RE2::Latin1), parts...);
  };
  re2::StringPiece shape;
  if (!find(R"(['"]shape['"]\s*:\s*\(([\d\s,L]*)\))", &shape)) return damaged;
  double items = 1;
  int axes = 0;
  for (uint64_t size = 0; RE2::FindAndConsume(&shape, R"((\d+))", &size);) {
    items *= static_cast<double>(size);
    axes += size > 1 ? 1 : 0;
  }
  if (items == 0) return Refuse("holds no values");
  if (axes > 1 && find(R"(['"]fortran_order['"]\s*:\s*True)")) {
    return Refuse(
        R"(is in Fortran's order; save a.ravel(order="C") for rows, or order="F" for columns)");
  }
  if (find(R"(['"]>[a-zA-Z]\d+['"])"))
    return Refuse(R"(is big-endian; save a.astype(a.dtype.newbyteorder("<")))");
  if (find(R"(['"]\|O\d*['"])"))
    return Refuse("holds Python's objects; convert them with .astype()");

  Array array;
  array.values = file.substr(start + length);
  std::string dtype;
  ASSIGN_OR_RETURN(const uint64_t item_bytes, find(R"(['"]descr['"]\s*:\s*['"]([^'"]*))", &dtype)
                                                  ? ReadType(dtype, array)
                                                  : ReadRecord(header, array));
  const double surplus =
      static_cast<double>(array.values.size()) - items * static_cast<double>(item_bytes);
  if (surplus > 0)
    return Refuse(
        "holds more than one array, or arrays of records within records; save one plain array");
  if (surplus < 0) return damaged;
  return array;
}

std::string NpyHeader(const v1::OutputChunk& chunk) {
  const std::optional<Type> type = ParseType(chunk.type());
  const uint32_t lanes = type ? chunk.element_bytes() / type->width : 1;
  std::string header = absl::StrCat(
      "{'descr': '", type ? "<" + CodeOf(*type) : absl::StrCat("|V", chunk.element_bytes()),
      "', 'fortran_order': False, 'shape': (", chunk.count(), ",",
      lanes > 1 ? absl::StrCat(" ", lanes) : "", "), }");
  // With the ten bytes before it and a line's end, it takes 128.
  header.resize(117, ' ');
  return absl::StrCat(kMagic, absl::string_view("\x01\x00\x76\x00", 4), header, "\n");
}

}  // namespace gpucmp
