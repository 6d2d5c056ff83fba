// Plays many hosts with GPUs, which answer with the results of a saved run.
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <sys/resource.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <iostream>
#include <mutex>
#include <random>
#include <set>

#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "client/store/saved_run.h"
#include "common/files.h"
#include "common/hash.h"
#include "gpucmp/v1/service.grpc.pb.h"
#include "tests/whole_run.h"

namespace gpucmp {
namespace {

// Hosts are numbered from 0, and each has the next port.
struct Script {
  std::string run;
  std::string keys;  // A folder with cert.pem, key.pem and ca.pem.
  int port = 0;
  int hosts = 1;
  int gpus = 1;
  std::set<int> busy;
  std::set<int> half_busy;  // Only their first GPU is.
  std::set<int> lost;       // Their driver is broken.
  std::set<int> older;
  std::set<int> large;     // These have twice the memory.
  std::set<int> flaky;     // Every other call breaks after one result.
  std::set<int> slow;      // Their first GPU takes 10% longer,
  std::set<int> stumbles;  // or does so only the first time for each job.
};

class Hosts final : public v1::BenchmarkService::Service {
 public:
  Hosts(Script script, v1::Run run) : script_(std::move(script)), run_(std::move(run)) {}

  grpc::Status ListDevices(grpc::ServerContext* context, const v1::ListDevicesRequest* /*request*/,
                           v1::ListDevicesResponse* response) override {
    const int host = HostOf(*context);
    response->mutable_inventory()->set_host(NameOf(host));
    if (script_.lost.contains(host)) response->mutable_inventory()->set_unusable_gpu("no driver");
    for (int gpu = 0; gpu < script_.gpus; ++gpu)
      Describe(host, gpu, *response->mutable_inventory()->add_devices() = run_.results(0).device());
    return grpc::Status::OK;
  }

  // The parameter `ms` is how long the job takes, as are the last three digits of `hidden`, and
  // `large` that it needs such a GPU.
  grpc::Status Benchmark(grpc::ServerContext* context, const v1::BenchmarkRequest* request,
                         grpc::ServerWriter<v1::BenchmarkResponse>* writer) override {
    const int host = HostOf(*context);
    if (script_.older.contains(host))
      return {grpc::FAILED_PRECONDITION,
              "this gpucmpd does not know the request's field 10; upgrade it"};
    const auto parameter = [&](const char* name) {
      return request->set().contains(name) ? std::stod(request->set().at(name)) : 0;
    };
    const int calls = CountCall(host, request->builtin());
    v1::BenchmarkResponse response;
    v1::Result& result = *response.mutable_result() = Model(*request);
    result.set_host(NameOf(host));
    for (const auto& entry : request->set())
      (*result.mutable_params())[entry.first] = std::stod(entry.second);
    if (parameter("large") > 0 && !script_.large.contains(host))
      result.mutable_variants(0)->set_status(v1::VariantResult::INVALID);
    for (const std::string& uuid : request->device_uuids()) {
      if (script_.busy.contains(host) ||
          (script_.half_busy.contains(host) && uuid.ends_with('0'))) {
        writer->Write(Busy(host, uuid));
        continue;
      }
      absl::SleepFor(absl::Milliseconds(parameter("ms") + std::fmod(parameter("hidden"), 1000)));
      const int gpu = uuid.back() - '0';
      Describe(host, gpu, *result.mutable_device());
      const bool slow =
          script_.slow.contains(host) || (script_.stumbles.contains(host) && calls == 1);
      Scatter(*request, slow && gpu == 0 ? 1.1 : 1, result);
      writer->Write(response);
      if (script_.flaky.contains(host) && calls % 2 == 1) return {grpc::UNAVAILABLE, "broken"};
    }
    return grpc::Status::OK;
  }

 private:
  static std::string NameOf(int host) { return absl::StrFormat("gpu%04d", host); }

  static v1::BenchmarkResponse Busy(int host, const std::string& uuid) {
    v1::BenchmarkResponse response;
    v1::Failure& failure = *response.mutable_failure();
    failure.set_kind(v1::Failure::INCOMPLETE);
    failure.set_obstacle(v1::Failure::BUSY);
    failure.set_host(NameOf(host));
    failure.set_device_uuid(uuid);
    failure.set_message(absl::StrFormat("%s, device %c (a GPU): busy", NameOf(host), uuid.back()));
    return response;
  }

  int HostOf(const grpc::ServerContext& context) const {
    const std::string authority(context.ExperimentalGetAuthority().data(),
                                context.ExperimentalGetAuthority().size());
    return std::stoi(authority.substr(authority.rfind(':') + 1)) - script_.port;
  }

  void Describe(int host, int gpu, v1::Device& device) const {
    device.set_index(gpu);
    device.set_kind(v1::Device::GPU);
    device.set_uuid(absl::StrFormat("GPU-%08d-0000-0000-0000-%012d", host, gpu));
    device.set_memory_bytes(uint64_t{script_.large.contains(host) ? 80U : 40U} << 30);
    device.mutable_apis(0)->set_state(v1::ApiSupport::READY);
  }

  int CountCall(int host, const std::string& job) {
    const std::scoped_lock lock(mutex_);
    return ++calls_[{host, job}];
  }

  const v1::Result& Saved(const std::string& job) const {
    const auto found = std::ranges::find(run_.results(), job, &v1::Result::job);
    return found == run_.results().end() ? run_.results(0) : *found;
  }

  v1::Result Model(const v1::BenchmarkRequest& request) const {
    v1::Result result = Saved(request.builtin());
    result.set_job(request.builtin());
    result.set_job_digest(HashName(request.builtin()));
    if (request.known_job() == result.job_digest()) result.clear_definition();
    return result;
  }

  void Scatter(const v1::BenchmarkRequest& request, double factor, v1::Result& result) const {
    thread_local std::minstd_rand random(std::random_device{}());
    for (int index = 0; index < result.variants_size(); ++index) {
      result.mutable_variants(index)->set_median_ns(
          Saved(request.builtin()).variants(index).median_ns() * factor *
          std::normal_distribution(1.0, 0.001)(random));
    }
  }

  const Script script_;
  const v1::Run run_;
  std::mutex mutex_;
  std::map<std::pair<int, std::string>, int> calls_;
};

int Main(int argc, char** argv) {
  Script script;
  CLI::App app;
  app.add_option("run", script.run)->required();
  app.add_option("keys", script.keys)->required();
  app.add_option("port", script.port)->required();
  app.add_option("--hosts", script.hosts);
  app.add_option("--gpus", script.gpus)->check(CLI::Range(1, 10));
  for (const auto& [name, hosts] : {std::pair{"--busy", &script.busy},
                                    {"--half-busy", &script.half_busy},
                                    {"--lost", &script.lost},
                                    {"--older", &script.older},
                                    {"--large", &script.large},
                                    {"--flaky", &script.flaky},
                                    {"--slow", &script.slow},
                                    {"--stumbles", &script.stumbles}})
    app.add_option(name, *hosts);
  CLI11_PARSE(app, argc, argv);
  absl::SetMutexDeadlockDetectionMode(absl::OnDeadlockCycle::kIgnore);
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);

  const auto pem = [&](const char* name) { return ReadFile(script.keys + name, 1 << 20).value(); };
  grpc::SslServerCredentialsOptions tls(GRPC_SSL_REQUEST_AND_REQUIRE_CLIENT_CERTIFICATE_AND_VERIFY);
  tls.pem_root_certs = pem("/ca.pem");
  tls.pem_key_cert_pairs = {{pem("/key.pem"), pem("/cert.pem")}};
  Hosts hosts(script, ReadRun(script.run).value());
  grpc::ServerBuilder builder;
  builder.RegisterService(&hosts);
  builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
  for (int host = 0; host < script.hosts; ++host)
    builder.AddListeningPort(absl::StrCat("127.0.0.1:", script.port + host),
                             grpc::SslServerCredentials(tls));
  const std::unique_ptr<grpc::Server> server = builder.BuildAndStart();
  if (server == nullptr) return 1;
  std::cout << "listening\n" << std::flush;
  server->Wait();
  return 0;
}

}  // namespace
}  // namespace gpucmp

// NOLINTNEXTLINE(bugprone-exception-escape): a test's program may end on what it cannot read.
int main(int argc, char** argv) { return gpucmp::Main(argc, argv); }
