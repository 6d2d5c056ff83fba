# Nearly every file includes these, and parsing them takes most of a build's time.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cc CONTENT "")
add_library(gpucmp_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cc)
target_link_libraries(gpucmp_precompiled PRIVATE dep_absl dep_protobuf)
target_precompile_headers(gpucmp_precompiled PRIVATE
  <algorithm> <chrono> <filesystem> <functional> <future> <list> <map> <random> <ranges> <set> <span>
  <absl/status/statusor.h> <absl/strings/str_cat.h> <absl/strings/str_format.h>
  <absl/strings/str_join.h> <absl/strings/str_split.h>
  <google/protobuf/generated_message_reflection.h> <google/protobuf/map_entry.h>
  <google/protobuf/map_field_inl.h> <google/protobuf/message.h>)
