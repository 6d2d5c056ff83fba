#include "server/daemon/device/device_queue.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {

absl::StatusOr<std::unique_ptr<DeviceQueue::Ticket>> DeviceQueue::Join(const User& user,
                                                                       const std::string& job) {
  const std::scoped_lock lock(mutex_);
  const auto own =
      std::ranges::count_if(line_, [&](const Entry& entry) { return entry.user.key == user.key; });
  if (own >= std::max(length_ / 4, 1)) {
    return absl::ResourceExhaustedError(
        absl::StrCat("you have ", Plural(static_cast<double>(own), "job"),
                     " in its queue, the most for one user; send more as they end"));
  }
  if (std::ssize(line_) >= length_) {
    return absl::ResourceExhaustedError(
        absl::StrCat("its queue is full with ", Plural(length_, "job"), "; try again later"));
  }
  Line arrival = {{user, job, {}, 0}};
  auto ticket = std::make_unique<Ticket>(*this, arrival.begin());
  Enter(arrival);
  return ticket;
}

void DeviceQueue::Enter(Line& arrival) {
  Entry& entry = arrival.front();
  // The lap under way is closed, or users who return after each job would keep it going for ever.
  entry.lap = line_.empty() ? 0 : line_.front().lap + 1;
  for (const Entry& other : line_) {
    if (other.user.key == entry.user.key) entry.lap = std::max(entry.lap, other.lap + 1);
  }
  line_.splice(std::ranges::upper_bound(line_, entry.lap, {}, &Entry::lap), arrival);
}

std::vector<v1::QueuedJob> DeviceQueue::Jobs(const User& viewer) const {
  const std::scoped_lock lock(mutex_);
  std::vector<v1::QueuedJob> jobs;
  for (const Entry& entry : line_) {
    v1::QueuedJob& job = jobs.emplace_back();
    job.set_user(entry.user.name);
    if (viewer.admin || viewer.key == entry.user.key) job.set_job(entry.job);
    job.set_running(jobs.size() == 1);
    job.set_age_s(entry.age.Seconds());
  }
  return jobs;
}

DeviceQueue::Ticket::~Ticket() {
  const std::scoped_lock lock(queue_.mutex_);
  queue_.line_.erase(place_);
  queue_.moved_.notify_all();
}

absl::Status DeviceQueue::Ticket::AwaitTurn(absl::FunctionRef<absl::Status(int)> keep_waiting) {
  std::unique_lock lock(queue_.mutex_);
  while (const auto ahead = std::distance(queue_.line_.begin(), place_)) {
    lock.unlock();
    RETURN_IF_ERROR(keep_waiting(static_cast<int>(ahead)));
    lock.lock();
    queue_.moved_.wait_for(lock, std::chrono::milliseconds(50),
                           [&] { return queue_.line_.begin() == place_; });
  }
  return absl::OkStatus();
}

void DeviceQueue::Ticket::Yield() {
  const std::scoped_lock lock(queue_.mutex_);
  Line arrival;
  arrival.splice(arrival.end(), queue_.line_, place_);
  queue_.Enter(arrival);
  queue_.moved_.notify_all();
}

}  // namespace gpucmp
