#include "client/store/saved_run.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl.h>
#include <google/protobuf/stubs/logging.h>
#include <google/protobuf/wire_format_lite.h>
#include <re2/re2.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <deque>
#include <ranges>
#include <span>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "client/store/json_run.h"
#include "common/files.h"
#include "common/in_parts.h"
#include "common/job/limits.h"
#include "common/mapped_file.h"
#include "common/status_macros.h"
#include "common/text.h"

namespace gpucmp {
namespace {

namespace io = google::protobuf::io;
using Stored = v1::StoredRun;
using WireFormat = google::protobuf::internal::WireFormatLite;

constexpr uint32_t kFormatTag = Stored::kFormatFieldNumber << 3;
constexpr uint32_t kSizedField = 2;  // The wire type of a message.

constexpr std::array kWayToVariants = {+v1::Entry::kResultFieldNumber,
                                       +v1::Result::kVariantsFieldNumber};

// Most of a variant's bytes, which a fleet's table has no use for.
constexpr std::array kDetails = {
    +v1::VariantResult::kBlocksFieldNumber,   +v1::VariantResult::kSamplesNsFieldNumber,
    +v1::VariantResult::kBuildLogFieldNumber, +v1::VariantResult::kFlagsFieldNumber,
    +v1::VariantResult::kDefinesFieldNumber,  +v1::VariantResult::kCompilerFieldNumber,
    +v1::VariantResult::kColdFieldNumber};

// A message's bytes without those details of the variants at the end of `way`. What is
// damaged stays, for the parser to refuse.
std::string WithoutDetails(std::string_view bytes, std::span<const int> way) {
  io::CodedInputStream stream(reinterpret_cast<const uint8_t*>(bytes.data()),
                              static_cast<int>(bytes.size()));
  std::string kept;
  size_t copied = 0;
  for (size_t start = 0;; start = stream.CurrentPosition()) {
    const uint32_t tag = stream.ReadTag();
    if (tag == 0) break;
    const int field = WireFormat::GetTagFieldNumber(tag);
    const size_t after_tag = stream.CurrentPosition();
    const bool wanted = way.empty() ? std::ranges::contains(kDetails, field) : field == way[0];
    if (!wanted || tag % 8 != kSizedField) {
      if (!WireFormat::SkipField(&stream, tag)) break;
      continue;
    }
    int size = 0;
    if (!stream.ReadVarintSizeAsInt(&size) || !stream.Skip(size)) break;
    const size_t end = stream.CurrentPosition();
    kept.append(bytes, copied, (way.empty() ? start : after_tag) - copied);
    copied = end;
    if (way.empty()) continue;
    const std::string inner = WithoutDetails(bytes.substr(end - size, size), way.subspan(1));
    std::array<uint8_t, 5> length{};
    kept.append(length.begin(),
                io::CodedOutputStream::WriteVarint32ToArray(inner.size(), length.begin()))
        .append(inner);
  }
  return kept.append(bytes, copied);
}

class Scanner {
 public:
  Scanner(const std::string& path, OnResult on_result, const ScanOptions& options)
      : path_(path), on_result_(on_result), options_(options) {}

  absl::StatusOr<SavedRun> Scan() && {
    const google::protobuf::LogSilencer silence;
    const absl::StatusOr<Descriptor> file = OpenFile(path_);
    if (!file.ok()) return absl::InvalidArgumentError(file.status().message());
    std::string start(100, '\0');
    start.resize(std::max<ssize_t>(pread(file->get(), start.data(), start.size(), 0), 0));
    if (start.empty()) return Refuse("is empty");
    RETURN_IF_ERROR(start[0] == kFormatTag ? ScanBinary(file->get()) : ScanJson(*file, start));
    const auto within = [&](const v1::Sweep& sweep) {
      return !sweep.results().empty() && std::ranges::all_of(sweep.results(), [&](int index) {
        return index >= 0 && index < results_;
      });
    };
    if (!std::ranges::all_of(saved_.sweeps, within)) return Damaged();
    if (open_) {
      v1::Failure& failure = saved_.failures.emplace_back();
      failure.set_kind(v1::Failure::INCOMPLETE);
      failure.set_obstacle(v1::Failure::INTERRUPTED);
      failure.set_message(ValidUtf8(absl::StrCat(
          path_, " is unfinished or cut off: it ends after ", Plural(results_, "result"),
          "; the same gpucmp run with --continue does the rest")));
    }
    if (results_ == 0 && saved_.failures.empty()) return Refuse("holds no results");
    return std::move(saved_);
  }

 private:
  absl::Status Refuse(absl::string_view why) const {
    return absl::InvalidArgumentError(absl::StrCat(path_, " ", why));
  }

  absl::Status Damaged() const {
    return Refuse(
        "is cut off or damaged; copy it again, or repeat the run, with --continue if it was "
        "killed");
  }

  absl::Status CheckFormat(int format) const {
    if (format <= 0) return Refuse("is not a run that gpucmp has saved as .run or .json");
    if (format <= kRunFormat) return absl::OkStatus();
    return Refuse(absl::StrCat("has format ", format, ", and this gpucmp reads up to format ",
                               kRunFormat, "; use a newer gpucmp"));
  }

  // False unless all that one part of it says of another is so, as readers take for granted.
  bool Give(const v1::Result& result, uint32_t task, bool repeat) {
    const auto fits = [&](const v1::VariantResult& variant) {
      return variant.blocks_size() <= result.rounds_size();
    };
    if (result.variants().empty() || !std::ranges::all_of(result.variants(), fits)) return false;
    results_ += repeat ? 0 : 1;
    on_result_(result, task, repeat);
    return true;
  }

  bool GiveJson(std::span<const std::string_view> texts) {
    std::vector<v1::Result> results(texts.size());
    const std::vector parsed = InParts(texts.size(), 4, [&](size_t first, size_t end) -> int {
      while (first < end && FromJson(texts[first], results[first])) ++first;
      return first == end ? 1 : 0;
    });
    return !std::ranges::contains(parsed, 0) &&
           std::ranges::all_of(results, [&](const v1::Result& one) { return Give(one, 0, false); });
  }

  absl::Status ScanJson(const Descriptor& file, const std::string& start) {
    if (!RE2::PartialMatch(start, RE2(R"(^(\xEF\xBB\xBF)?\s*\{)", RE2::Latin1)))
      return CheckFormat(0);
    ASSIGN_OR_RETURN(const MappedFile mapped, MappedFile::Map(file));
    const absl::string_view json = absl::StripPrefix(mapped.bytes(), "\xEF\xBB\xBF");
    const JsonRunParts parts = SplitJsonRun({json.data(), json.size()});
    v1::Run run;
    const bool parsed = FromJson(parts.rest, run);
    // gpucmp writes the format first, so it can be read where the rest cannot.
    int format = run.format();
    if (!parsed) RE2::PartialMatch(start, R"(\{\s*"format"\s*:\s*(\d+))", &format);
    RETURN_IF_ERROR(CheckFormat(format));
    if (!parsed || !run.results().empty()) return Damaged();
    for (const auto texts : parts.results | std::views::chunk(kResultsAtOnce)) {
      if (!GiveJson(texts)) return Damaged();
    }
    for (const v1::Result& repeat : run.repeats()) {
      if (!Give(repeat, 0, true)) return Damaged();
    }
    saved_.failures.assign(run.failures().begin(), run.failures().end());
    saved_.sweeps.assign(run.sweeps().begin(), run.sweeps().end());
    return absl::OkStatus();
  }

  absl::Status ScanBinary(int fd) {
    io::FileInputStream file(fd, 1 << 17);
    for (std::string bytes;; saved_.whole_bytes = file.ByteCount()) {
      // One of these reads 2 GiB at most.
      io::CodedInputStream stream(&file);
      const uint32_t tag = stream.ReadTag();
      if (tag == 0 && stream.CurrentPosition() == 0 && file.GetErrno() == 0)
        return absl::OkStatus();
      int number = 0;
      const bool sized = stream.ReadVarintSizeAsInt(&number);
      if (sized && tag == kFormatTag) {
        RETURN_IF_ERROR(CheckFormat(number));
        continue;
      }
      if (sized && (tag % 8 != kSizedField || number > limits::kResponseBytes)) return Damaged();
      if (!sized || !stream.ReadString(&bytes, number))
        return options_.drops_cut_tail && file.GetErrno() == 0 ? absl::OkStatus() : Damaged();
      if (!Take(static_cast<int>(tag / 8), bytes)) return Damaged();
    }
  }

  bool Take(int field, const std::string& bytes) {
    switch (field) {
      case Stored::kResultsFieldNumber:
      case Stored::kRepeatsFieldNumber:
        return entry_.mutable_result()->ParseFromString(bytes) &&
               Give(entry_.result(), 0, field == Stored::kRepeatsFieldNumber);
      case Stored::kFailuresFieldNumber:
        return saved_.failures.emplace_back().ParseFromString(bytes);
      case Stored::kSweepsFieldNumber:
        return saved_.sweeps.emplace_back().ParseFromString(bytes);
      case Stored::kRostersFieldNumber:
        return saved_.rosters.emplace_back().ParseFromString(bytes);
      case Stored::kJobsFieldNumber:
        return TakeShared(bytes, jobs_);
      case Stored::kStationsFieldNumber:
        return TakeShared(bytes, stations_);
      case Stored::kEntriesFieldNumber:
        return TakeEntry(options_.wants_samples() ? bytes : WithoutDetails(bytes, kWayToVariants));
      case Stored::kBeginningsFieldNumber:
        saved_.failures.clear();
        saved_.sweeps.clear();
        open_ = true;
        return saved_.beginning.ParseFromString(bytes);
      case Stored::kEndingsFieldNumber:
        return std::exchange(open_, false);
      default:
        return false;
    }
  }

  template <typename Message>
  bool TakeShared(const std::string& bytes, std::deque<Message>& all) {
    if (!all.emplace_back().ParseFromString(bytes)) return false;
    saved_.encoder.Remember(all.back());
    return true;
  }

  // The result borrows its job and its station.
  bool TakeEntry(const std::string& bytes) {
    // Clearing the entry would free its result, whose blocks and rounds the next one can reuse.
    v1::Result* const used = entry_.unsafe_arena_release_result();
    if (used != nullptr) used->Clear();
    entry_.Clear();
    entry_.unsafe_arena_set_allocated_result(used);
    if (!entry_.MergeFromString(bytes) || entry_.job() >= jobs_.size() ||
        entry_.station() >= stations_.size())
      return false;
    v1::Result& result = *entry_.mutable_result();
    result.unsafe_arena_set_allocated_definition(&jobs_[entry_.job()]);
    SwapStation(stations_[entry_.station()], result);
    const bool sound = Give(result, entry_.task(), entry_.repeat());
    SwapStation(stations_[entry_.station()], result);
    static_cast<void>(result.unsafe_arena_release_definition());
    return sound;
  }

  const std::string& path_;
  OnResult on_result_;
  const ScanOptions& options_;
  SavedRun saved_;
  std::deque<v1::Job> jobs_;
  std::deque<v1::Station> stations_;
  v1::Entry entry_;
  int results_ = 0;
  bool open_ = false;  // A beginning has had no ending.
};

}  // namespace

absl::StatusOr<SavedRun> ScanRun(const std::string& path, OnResult on_result,
                                 const ScanOptions& options) {
  return Scanner(path, on_result, options).Scan();
}

}  // namespace gpucmp
