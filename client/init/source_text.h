// Hints from a kernel's text. They come from patterns, not from a parser, and only feed guesses.
#pragma once

#include <string>
#include <vector>

#include "gpucmp/v1/job.pb.h"

namespace gpucmp {

// The source and its headers, without comments.
std::string CodeOf(const v1::Variant& variant);

struct Definition {
  std::vector<std::string> parameters;  // Their names.
  std::string body;
  size_t position = std::string::npos;  // In the code.
};

// Of the kernel with so many parameters; empty where none is found.
Definition FindDefinition(const std::string& code, const std::string& kernel, int parameters);

// The code's kernel templates, with `type` and a number as their arguments.
std::vector<std::string> GuessInstances(const std::string& code, const std::string& type);

// The names of the __constant__ arrays that have no initialiser, with what their brackets hold.
std::vector<std::pair<std::string, std::string>> ConstantArrays(const std::string& code);

struct Access {
  bool reads = false;
  bool writes = false;
};

// What a body does with a pointer. It does both with one that it passes on.
Access AccessOf(const std::string& body, const std::string& pointer);

// How many axes of its launch a body asks for.
int AxesOf(const std::string& body);

// Whether a body multiplies an index by `name`, as it would by the length of a row.
bool IsPitch(const std::string& body, const std::string& name);

// Whether a body holds an index below `name`.
bool IsBound(const std::string& body, const std::string& name);

bool HasDynamicSharedMemory(const std::string& body);

}  // namespace gpucmp
