#include <algorithm>
#include <condition_variable>
#include <list>
#include <ranges>
#include <thread>

#include "client/farm/in_parallel.h"
#include "client/farm/interrupt.h"
#include "client/schedule/host.h"
#include "common/job/limits.h"
#include "common/job/number.h"
#include "common/stopwatch.h"

namespace gpucmp {
namespace {

constexpr absl::Duration kBusyPause = absl::Milliseconds(500);

// A task that has no answer yet.
struct Ticket {
  size_t task = 0;
  int broken = 0;  // Attempts that a transport failure has ended.
  // What a device gave that it did not fit. That stands unless a larger one takes it.
  std::optional<std::pair<Spot, v1::Result>> misfit;
  // The devices that would not run it, and the latest one's reason.
  std::set<std::string> refused_by;
  v1::Failure refusal;
};

// All that is known beforehand of how long a point takes.
Number SizeOf(const Point& point) {
  Number size = 1;
  for (const auto& [name, value] : point) size *= ParseNumber(value).value_or(1);
  return size;
}

// The tickets, which devices take by turns.
class Pool {
 public:
  explicit Pool(std::list<Ticket> tickets) : waiting_(std::move(tickets)) {}

  // Waits while a ticket that is out may still come back.
  std::optional<Ticket> Take(const Unit& unit) {
    std::unique_lock lock(mutex_);
    while (true) {
      const auto found = std::ranges::find_if(waiting_, [&](const Ticket& ticket) {
        return !ticket.refused_by.contains(unit.key) &&
               (!ticket.misfit ||
                ticket.misfit->second.device().memory_bytes() < unit.memory_bytes);
      });
      if (found != waiting_.end()) {
        Ticket ticket = std::move(*found);
        waiting_.erase(found);
        ++out_;
        return ticket;
      }
      if (out_ == 0) return std::nullopt;
      changed_.wait(lock);
    }
  }

  // Ends a Take(), with the ticket if it is still open.
  void Return(std::optional<Ticket> ticket) {
    const std::scoped_lock lock(mutex_);
    --out_;
    if (ticket || out_ == 0) changed_.notify_all();
    if (ticket) waiting_.push_front(*std::move(ticket));
    // Hosts that hang must not keep a finished run from ending.
    if (out_ == 0 && waiting_.empty()) AbandonCalls();
  }

  void Remember(const v1::Failure& failure) {
    const std::scoped_lock lock(mutex_);
    last_ = failure;
  }

  // Once no device takes any more.
  void Close(const Work& work, Sink& sink) {
    if (InterruptSignal() != 0) {
      last_.set_obstacle(v1::Failure::INTERRUPTED);
      last_.set_message("interrupted");
      last_.clear_host();
    }
    last_.set_kind(v1::Failure::INCOMPLETE);
    last_.clear_device_uuid();
    for (Ticket& ticket : waiting_) {
      if (ticket.misfit) {
        sink.Add(ticket.misfit->first, ticket.misfit->second);
      } else {
        sink.Add(
            {0, ticket.task, ""},
            ForTask(work, ticket.task,
                    ticket.refused_by.empty() || InterruptSignal() != 0 ? last_ : ticket.refusal));
      }
    }
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Ticket> waiting_;
  int out_ = 0;
  v1::Failure last_;  // Why the latest device gave up.
};

// One device, taking tickets for as long as it can.
class Lane {
 public:
  Lane(Farm& farm, Pool& pool, const Host& host, const Unit& unit)
      : farm_(farm), pool_(pool), host_(host), unit_(unit) {}

  // Returns why it gave up, if it did.
  std::optional<v1::Failure> Run() {
    const v1::BenchmarkRequest& request = farm_.work.submissions[0].request;
    const double wait_s = request.has_wait_s() ? request.wait_s() : limits::kDefaultWaitS;
    Stopwatch since_free;
    while (std::optional<Ticket> ticket = pool_.Take(unit_)) {
      // It joins a queue only when it has long found the device taken.
      const bool last = since_free.Seconds() >= wait_s;
      const std::optional<v1::Failure> failure = Try(ticket, last);
      pool_.Return(std::move(ticket));
      if (!failure) since_free.Lap();
      if (failure && !GoesOnAfter(*failure, last)) return failure;
    }
    return std::nullopt;
  }

 private:
  // It may wait before it answers.
  bool GoesOnAfter(const v1::Failure& failure, bool last) const {
    if (failure.obstacle() == v1::Failure::BUSY) return !last && !Abandoned(kBusyPause);
    return failure.obstacle() == v1::Failure::UNREACHABLE && host_.Revive();
  }

  // Resets the ticket if that is settled. Returns a failure that is the device's, not the task's.
  std::optional<v1::Failure> Try(std::optional<Ticket>& ticket, bool queues) {
    const size_t task = ticket.value().task;
    Failures failures =
        host_.Try(task, {&unit_, 1}, {.waits_for_load = false, .queues = queues},
                  [&](const Spot& spot, v1::Result& result) {
                    if (std::ranges::contains(result.variants(), v1::VariantResult::INVALID,
                                              &v1::VariantResult::status)) {
                      ticket.value().misfit.emplace(spot, result);
                      return;
                    }
                    farm_.sink.Add(spot, result);
                    ticket.reset();
                  });
    if (failures.empty()) return std::nullopt;
    const v1::Failure& failure = failures.begin()->second;
    const bool broke = failure.obstacle() == v1::Failure::UNREACHABLE;
    if (failure.kind() == v1::Failure::BAD_INPUT ||
        (broke && ++ticket.value().broken == kAttempts)) {
      host_.Fail(task, unit_, failure);
      ticket.reset();
    } else if (failure.obstacle() == v1::Failure::OBSTACLE_UNSPECIFIED) {
      ticket.value().refused_by.insert(unit_.key);
      farm_.sink.PassOver(ticket.value().refusal = failure);
    }
    if (failure.obstacle() == v1::Failure::OBSTACLE_UNSPECIFIED) return std::nullopt;
    return failure;
  }

  Farm& farm_;
  Pool& pool_;
  const Host& host_;
  const Unit& unit_;
};

}  // namespace

void RunSpread(const Work& work, Sink& sink) {
  std::list<Ticket> tickets;
  for (size_t task = 0; task < work.tasks(); ++task) {
    if (sink.Wants({0, task, ""})) tickets.emplace_back().task = task;
  }
  // A long task that starts last leaves all other devices idle.
  std::vector<Number> sizes(std::from_range, work.points | std::views::transform(SizeOf));
  tickets.sort([&](const Ticket& one, const Ticket& other) {
    return sizes[one.task % sizes.size()] > sizes[other.task % sizes.size()];
  });
  sink.Expect(tickets.size());
  if (tickets.empty()) return;
  Farm farm(work, sink);
  Pool pool(std::move(tickets));
  const auto give_up = [&](const v1::Failure& why) {
    if (why.obstacle() == v1::Failure::INTERRUPTED) return;
    pool.Remember(why);
    sink.PassOver(why);
  };
  ForEachHost(work.routes.size(), [&](size_t route) {
    Host host(farm, route);
    const absl::StatusOr<std::vector<Unit>> units = host.Open();
    if (!units.ok()) return give_up(host.FailureFor(units.status()));
    std::vector<std::jthread> lanes;
    for (const Unit& unit : *units) {
      lanes.emplace_back([&] {
        if (const std::optional<v1::Failure> why = Lane(farm, pool, host, unit).Run())
          give_up(*why);
      });
    }
  });
  pool.Close(work, sink);
}

}  // namespace gpucmp
