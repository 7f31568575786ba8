// Uses the library as a page would, on requests in JSON. library_test.py judges the answers.
#include <emscripten/em_macros.h>
#include <wavekiln/wavekiln.h>

#include <deque>
#include <map>
#include <nlohmann/json.hpp>

namespace wk = wavekiln;
using nlohmann::json;
using std::uint32_t;

namespace {

const wk::Kernel collatz{"collatz", [](wk::Val<uint32_t> weight, wk::Span<const uint32_t> starts,
                                       wk::Span<uint32_t> totals) {
                           auto i = wk::global_id().x;
                           WK_IF (i < totals.size()) {
                             wk::Var n = starts[i];
                             wk::Var steps = 0u;
                             WK_WHILE (n > 1u) {
                               n = wk::select(n % 2u == 0u, n / 2u, 3u * n + 1u);
                               steps += 1u;
                             }
                             totals[i] += weight * steps;
                           }
                         }};

const wk::Kernel histogram{"histogram",
                           [](wk::Span<const uint32_t> values, wk::Span<uint32_t> counts) {
                             auto i = wk::global_id().x;
                             WK_IF (i < values.size()) wk::atomic_add(counts[values[i] % 8u], 1u);
                           }};

std::optional<wk::Device> device;
std::optional<wk::Dispatcher> dispatcher;
wk::ManagedBuffer<uint32_t> starts;
wk::ManagedBuffer<uint32_t> totals;
wk::Buffer<uint32_t> held;

std::vector<uint32_t> values_of(const json& request) { return request.at("values"); }

json open(const json& request) {
  device = wk::open_device(request.value("spec", ""));
  const wk::DeviceInfo& info = device->info();
  return {{"backend", info.backend},
          {"kind", std::string(wk::to_string(info.kind))},
          {"max_buffer_bytes", info.max_buffer_bytes}};
}

json unavailable(const json& /*request*/) {
  json reasons = json::object();
  for (const auto& [backend, reason] : wk::detect_platform().unavailable) reasons[backend] = reason;
  return reasons;
}

json operate(const json& request) {
  std::vector<wk::Tensor> x;
  for (const json& operand : request.at("operands")) {
    x.push_back(device->tensor(operand.at("values").get<std::vector<float>>(),
                               operand.at("shape").get<std::vector<uint32_t>>()));
  }
  constexpr wk::DType f16 = wk::DType::f16;
  const std::map<std::string, std::function<wk::Tensor()>> operations{
      {"add", [&] { return wk::add(x[0], x[1]); }},
      {"sum", [&] { return wk::sum(x[0]); }},
      {"dot", [&] { return wk::dot(x[0], x[1]); }},
      {"softmax", [&] { return wk::softmax(x[0]); }},
      {"matmul", [&] { return wk::matmul(x[0], x[1]); }},
      {"half_matmul", [&] { return wk::matmul(wk::cast(x[0], f16), wk::cast(x[1], f16)); }},
      {"bytes", [&] { return wk::transpose(wk::cast(x[0], wk::DType::i8)); }},
      {"argmax", [&] { return wk::argmax(x[0]); }},
      {"cumsum", [&] { return wk::cumsum(x[0]); }},
      {"layer_norm", [&] { return wk::layer_norm(x[0]); }},
      {"attention", [&] { return wk::attention(x[0], x[1], x[2]); }}};
  const wk::Tensor result = operations.at(request.at("name"))();
  return {{"backend", result.device().info().backend},
          {"shape", std::vector(result.shape().begin(), result.shape().end())},
          {"values", wk::cast(result, wk::DType::f32).download<float>()}};
}

json run_collatz(const json& request) {
  const auto input = device->upload(values_of(request));
  const auto output = device->zeros<uint32_t>(input.size());
  const auto launch = [&](uint32_t weight) {
    device->launch(collatz, wk::Threads{input.size()}, weight, input, output);
  };
  launch(1);
  const double seconds = device->time([&] { launch(2); });
  launch(4);
  // Nothing but the polling lets the page hear from the GPU.
  for (const wk::Event end = wk::Queue::main(*device).mark(); !end.is_done();) continue;
  return {{"values", output.download()}, {"seconds", seconds}};
}

json run_histogram(const json& request) {
  const auto input = device->upload(values_of(request));
  const auto counts = device->zeros<uint32_t>(8);
  device->launch(histogram, wk::Threads{input.size()}, input, counts);
  return counts.download();
}

json allocate(const json& request) {
  return device->empty<std::uint8_t>(request.at("bytes").get<std::uint64_t>()).size();
}

json hold(const json& request) {
  held = device->upload(values_of(request));
  return held.download();
}

json download_held(const json& /*request*/) { return held.download(); }

json synchronize(const json& /*request*/) {
  device->synchronize();
  return true;
}

json start_dispatcher(const json& request) {
  dispatcher.emplace(request.at("spec").get<std::string>());
  starts = dispatcher->constant(values_of(request));
  totals = dispatcher->checkpointed(std::vector<uint32_t>(starts.size()));
  return dispatcher->device_info().backend;
}

json dispatch(const json& request) {
  if (request.at("kernel") == "histogram") {
    dispatcher->launch(histogram, wk::Threads{starts.size()}, starts, totals);
  } else {
    dispatcher->launch(collatz, wk::Threads{starts.size()}, 1, starts, totals);
  }
  const std::vector<uint32_t> values = totals.download();
  return {{"values", values}, {"backend", dispatcher->device_info().backend}};
}

}  // namespace

/// Frees `question`. The answer lasts until the page ends.
extern "C" EMSCRIPTEN_KEEPALIVE const char* answer(char* question) {
  static const std::map<std::string, json (*)(const json&)> actions{
      {"open", open},
      {"unavailable", unavailable},
      {"operate", operate},
      {"collatz", run_collatz},
      {"histogram", run_histogram},
      {"allocate", allocate},
      {"hold", hold},
      {"download_held", download_held},
      {"synchronize", synchronize},
      {"start_dispatcher", start_dispatcher},
      {"dispatch", dispatch}};
  static std::deque<std::string> answers;
  const json request = json::parse(question);
  std::free(question);
  json reply;
  try {
    reply["result"] = actions.at(request.at("action"))(request);
  } catch (const wk::Error& error) {
    reply = {{"code", std::string(wk::to_string(error.code()))}, {"message", error.what()}};
  } catch (const std::exception& error) {
    reply = {{"code", "other"}, {"message", error.what()}};
  }
  return answers.emplace_back(reply.dump()).c_str();
}
