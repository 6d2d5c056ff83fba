#include "server/daemon/device/device_queue.h"

#include <algorithm>
#include <map>

#include "absl/strings/str_cat.h"
#include "tests/matchers.h"
#include "tests/property.h"

namespace gpucmp {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// A queue of jobs whose names start with their user's letter.
class Line {
 public:
  explicit Line(int length) : queue_(length) {}

  absl::Status Join(const std::string& job) {
    auto ticket = queue_.Join(UserOf(job), job);
    if (!ticket.ok()) return ticket.status();
    tickets_[job] = *std::move(ticket);
    return absl::OkStatus();
  }
  void Leave(const std::string& job) { tickets_.erase(job); }
  DeviceQueue::Ticket& TicketOf(const std::string& job) { return *tickets_.at(job); }

  std::vector<std::string> Jobs(const User& viewer = {"", "", true, true}) const {
    std::vector<std::string> names;
    for (const v1::QueuedJob& job : queue_.Jobs(viewer)) names.push_back(job.job());
    return names;
  }

  static User UserOf(const std::string& job) { return {job.substr(0, 1), job.substr(0, 1)}; }

 private:
  DeviceQueue queue_;
  std::map<std::string, std::unique_ptr<DeviceQueue::Ticket>> tickets_;
};

TEST(DeviceQueue, ASweepDoesNotStarveAShortJob) {
  Line line(64);
  for (const char* job : {"a1", "a2", "a3", "a4", "b1", "b2", "c1"})
    ASSERT_TRUE(line.Join(job).ok());
  EXPECT_THAT(line.Jobs(), ElementsAre("a1", "a2", "b1", "c1", "a3", "b2", "a4"));
  line.TicketOf("a1").Yield();
  EXPECT_THAT(line.Jobs(), ElementsAre("a2", "b1", "c1", "a3", "b2", "a4", "a1"));
}

TEST(DeviceQueue, IsBoundedForEachUserAndForAll) {
  Line line(8);
  for (const char* job : {"a1", "a2", "b1", "b2", "c1", "c2", "d1"})
    ASSERT_TRUE(line.Join(job).ok());
  EXPECT_THAT(ErrorOf(line.Join("a3")), HasSubstr("you have 2 jobs in its queue"));
  EXPECT_EQ(ErrorOf(line.Join("e1")), "OK");
  EXPECT_THAT(ErrorOf(line.Join("f1")), HasSubstr("full with 8 jobs"));
  line.Leave("a2");
  EXPECT_EQ(ErrorOf(line.Join("f1")), "OK");
}

TEST(DeviceQueue, TellsThePlaceButNotOthersJobs) {
  Line line(8);
  for (const char* job : {"a1", "b1", "c1"}) ASSERT_TRUE(line.Join(job).ok());
  EXPECT_THAT(line.Jobs(Line::UserOf("b")), ElementsAre("", "b1", ""));
  std::vector<int> places;
  const absl::Status status = line.TicketOf("c1").AwaitTurn([&](int ahead) {
    places.push_back(ahead);
    line.Leave(line.Jobs()[0]);
    return absl::OkStatus();
  });
  EXPECT_EQ(ErrorOf(status), "OK");
  EXPECT_THAT(places, ElementsAre(2, 1));
}

TEST(DeviceQueueProperty, AUsersNextJobWaitsForAtMostTwoOfEachOtherUser) {
  ForSeeds(200, [](Dice& dice) {
    Line line(64);
    // For each user, how many jobs of each other one have run while theirs was waiting.
    std::map<char, std::map<char, int>> passed;
    for (int step = 100; step < 400; ++step) {
      const std::vector<std::string> before = line.Jobs();
      if (before.empty() || dice.Below(5) < 3) {
        const char user = "aaaabbcd"[dice.Below(8)];
        line.Join(absl::StrCat(std::string(1, user), step)).IgnoreError();
        if (!before.empty()) {
          ASSERT_EQ(line.Jobs()[0], before[0]);
        }
        continue;
      }
      const std::string& done = before[0];
      line.Leave(done);
      passed.erase(done[0]);
      for (const char user : {'a', 'b', 'c', 'd'}) {
        const auto next = std::find_if(before.begin() + 1, before.end(),
                                       [&](const std::string& job) { return job[0] == user; });
        if (next == before.end()) continue;
        if (user == done[0]) {
          ASSERT_LT(done, *next);
        } else {
          ASSERT_LE(++passed[user][done[0]], 2);
        }
      }
    }
  });
}

}  // namespace
}  // namespace gpucmp
