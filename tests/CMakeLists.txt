find_package(GTest REQUIRED)
include(GoogleTest)

add_subdirectory(fakes)

function(gpucmp_tests name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE gpucmp_daemon gpucmp_worker GTest::gmock_main)
  target_compile_options(${name} PRIVATE -O0)
  target_precompile_headers(${name} PRIVATE <filesystem> <gmock/gmock.h> <google/protobuf/text_format.h>
    <absl/status/statusor.h> <absl/strings/str_cat.h>)
  gtest_discover_tests(${name} DISCOVERY_TIMEOUT 60)
endfunction()

# These need no driver, so they also run under the sanitizers.
gpucmp_tests(unit_tests
  client/fleet_test.cc
  client/hint_test.cc
  client/report_test.cc
  client/store_test.cc
  client/sweep_test.cc
  common/fleet/power_test.cc
  common/host_list_test.cc
  common/job/expression_test.cc
  common/job/headers_test.cc
  common/job/job_file_test.cc
  common/job/type_test.cc
  common/stats/coverage_test.cc
  common/stats/summary_test.cc
  common/text_test.cc
  server/backend/host_test.cc
  server/backend/instruction_mix_test.cc
  server/daemon/audit_test.cc
  server/daemon/data_store_test.cc
  server/daemon/device_queue_test.cc
  server/daemon/flags_test.cc
  server/daemon/guards_test.cc
  server/daemon/planner_test.cc
  server/daemon/requests_test.cc
  server/daemon/vetting_test.cc
  server/explain/device_code_test.cc
  server/explain/explain_test.cc
  server/worker/checks_test.cc
  server/worker/program_cache_test.cc)
target_link_libraries(unit_tests PRIVATE gpucmp_report)
target_compile_definitions(unit_tests PRIVATE GPUCMP_TESTS_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

gpucmp_tests(driver_tests
  server/backend/conformance_test.cc
  server/worker/data_test.cc
  server/worker/in_turn_test.cc)
if(GPUCMP_HAS_CUDA)
  target_sources(driver_tests PRIVATE server/backend/cuda_compiler_test.cc)
  target_link_libraries(driver_tests PRIVATE gpucmp_cuda)
endif()

# Without GPUCMP_FUZZ they are only compiled, so that they keep compiling and are linted.
foreach(name job_file_fuzzer request_fuzzer)
  if(GPUCMP_FUZZ)
    add_executable(${name} fuzz/${name}.cc)
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT fuzz/${name}.cc)
  endif()
  target_link_libraries(${name} PRIVATE gpucmp_daemon)
endforeach()
