// Hints from a kernel's text. They come from patterns, not from a parser, and only feed guesses.
#pragma once

#include <string>
#include <vector>

#include "gpucmp/v1/job.pb.h"

namespace gpucmp {

// The source and its headers, without comments, after its -D flags as #define lines.
std::string CodeOf(const v1::Variant& variant);

struct Definition {
  std::vector<std::string> parameters;  // Their names.
  std::string body;
  size_t position = std::string::npos;  // In the code.
};

// Of the kernel with so many parameters; empty where none is found.
Definition FindDefinition(const std::string& code, const std::string& kernel, int parameters);

// The code's kernel templates, with `type`, the size of a `group` or a small number as arguments.
std::vector<std::string> GuessInstances(const std::string& code, const std::string& type,
                                        uint64_t group);

// The __constant__ variables that have no initialiser, each with its number of elements as an
// expression; that is empty where it is no plain arithmetic.
std::vector<std::pair<std::string, std::string>> Constants(const std::string& code);

// The side of the group that a kernel's shared array or launch bound suggests, or 0.
uint64_t GroupSideOf(const std::string& code, const Definition& definition);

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

// Whether a body has a loop that counts up to `name` one by one.
bool CountsTo(const std::string& body, const std::string& name);

// The largest small number by which a body multiplies an index into `pointer`, as in rgb[3 * i].
int FactorOf(const std::string& body, const std::string& pointer);

bool HasDynamicSharedMemory(const std::string& body);

}  // namespace gpucmp
