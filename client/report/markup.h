// Builds XML and HTML as a tree, so that no text can become markup.
#pragma once

#include <pugixml.hpp>
#include <sstream>
#include <string>

#include "absl/strings/str_replace.h"
#include "common/text.h"

namespace gpucmp {

// Without the characters that XML has no way to write.
inline std::string MarkupText(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text), {{"\xef\xbf\xbe", ""}, {"\xef\xbf\xbf", ""}});
}

inline void AppendText(pugi::xml_node node, absl::string_view text) {
  if (!text.empty()) node.append_child(pugi::node_pcdata).set_value(MarkupText(text).c_str());
}

inline pugi::xml_node WithAttribute(pugi::xml_node node, const char* name,
                                    absl::string_view value) {
  node.append_attribute(name).set_value(MarkupText(value).c_str());
  return node;
}

inline pugi::xml_node AddElement(pugi::xml_node parent, const char* tag,
                                 absl::string_view text = "") {
  const pugi::xml_node node = parent.append_child(tag);
  AppendText(node, text);
  return node;
}

// `flags` are pugixml's.
inline std::string Serialize(const pugi::xml_document& document, unsigned flags) {
  std::ostringstream text;
  document.save(text, "  ", flags);
  return std::move(text).str();
}

}  // namespace gpucmp
