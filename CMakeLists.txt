cmake_minimum_required(VERSION 3.25)
project(gpucmp VERSION 0.1.0 LANGUAGES CXX)

option(GPUCMP_CUDA "Build the CUDA backend where a toolkit's headers are found" ON)
option(GPUCMP_TESTS "Build the tests" ON)
option(GPUCMP_STATIC_GRPC "Link gRPC, Protocol Buffers and Abseil statically, for a quick start" ON)
option(GPUCMP_WERROR "Treat compiler warnings as errors" OFF)
option(GPUCMP_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

# GCC 12 sees overlapping copies in std::string where there are none (its bug 105329).
add_compile_options(-Wall -Wextra -Wold-style-cast $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
add_compile_options(-ffunction-sections -fdata-sections)
add_link_options(LINKER:--as-needed LINKER:--gc-sections)
# An RPATH, unlike a RUNPATH, also finds the libraries of the package's libraries.
set(CMAKE_INSTALL_RPATH "$ORIGIN/../lib/gpucmp")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
# Otherwise CMake pads the build's RPATH with empty entries, which name the current folder.
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
add_link_options(LINKER:--disable-new-dtags)
if(GPUCMP_WERROR)
  add_compile_options(-Werror)
endif()
if(GPUCMP_SANITIZE)
  add_compile_options(-fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

# Declares the library of one folder.
function(gpucmp_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;PUBLIC;PRIVATE" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARG_PUBLIC} PRIVATE ${ARG_PRIVATE})
endfunction()

# Declares a program. The build tree has the installed layout, by which programs find each other.
function(gpucmp_program name folder)
  add_executable(${name} main.cc)
  target_link_libraries(${name} PRIVATE ${ARGN})
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${folder})
  install(TARGETS ${name} DESTINATION ${folder})
endfunction()

add_subdirectory(proto)
add_subdirectory(common)
add_subdirectory(server/backend)
add_subdirectory(server/worker)
add_subdirectory(server/daemon)
add_subdirectory(client)
if(GPUCMP_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
