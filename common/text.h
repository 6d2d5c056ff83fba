#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace gpucmp {

// `bytes` without whatever is not UTF-8, which a protobuf string must not hold.
std::string ValidUtf8(absl::string_view bytes);

// ValidUtf8, cut to about `limit` bytes with a mark where it was cut.
std::string Shorten(absl::string_view bytes, size_t limit);

// A user's word for a message: shortened, in double quotes.
std::string Quote(absl::string_view bytes);

// ValidUtf8 without the control characters that could steer a terminal. Line ends and tabs stay.
std::string Printable(absl::string_view bytes);

// Printable, as one short line.
std::string OneLine(absl::string_view bytes);

// `word` as a shell would take it for one word.
std::string QuoteForShell(const std::string& word);

// "job.toml:14", or "job.toml" for line 0.
std::string Place(absl::string_view file, int line);

// "1 argument", "1,024 arguments".
std::string Plural(double count, absl::string_view noun);

}  // namespace gpucmp
