// Properties that must hold for all inputs, tried on the same random ones in every run.
#pragma once

#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

namespace gpucmp {

class Dice {
 public:
  explicit Dice(uint64_t seed) : engine_(seed) {}

  size_t Below(size_t count) { return engine_() % count; }

  // Up to `most` of the pieces, one after another.
  std::string Text(const std::vector<std::string>& pieces, size_t most) {
    std::string text;
    for (size_t left = Below(most + 1); left > 0; --left) text += pieces[Below(pieces.size())];
    return text;
  }

  // `text` with a few bytes changed, dropped or repeated.
  std::string Damage(std::string text) {
    for (size_t left = 1 + Below(3); left > 0 && !text.empty(); --left) {
      const size_t place = Below(text.size());
      const size_t kind = Below(3);
      if (kind == 0) text[place] = static_cast<char>(Below(256));
      if (kind == 1) text.erase(place, 1 + Below(8));
      if (kind == 2) text.insert(place, text.substr(Below(text.size()), 1 + Below(8)));
    }
    return text;
  }

 private:
  std::mt19937_64 engine_;
};

// Stops at the first seed for which `property` fails, and names it.
template <typename Property>
void ForSeeds(int count, Property property) {
  for (int seed = 0; seed < count && !testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    Dice dice(seed);
    property(dice);
  }
}

}  // namespace gpucmp
