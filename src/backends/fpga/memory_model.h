// The memory behind a circuit's AXI4 port, which also checks how the circuit uses it.
//
// Each cycle it takes one read and one write, and gives one answer of each kind. With stalls, all
// five channels hold back, answers with different IDs overtake each other, and an access takes
// effect either as it is accepted or only as it is answered.
#pragma once

#include <cstddef>
#include <deque>
#include <optional>
#include <vector>

#include "backends/fpga/bus.h"

namespace wavekiln::fpga {

/// Bytes that a launch may reach. The host's memory covers the whole of their first and last beat.
struct Window {
  std::uint32_t address = 0;
  std::uint64_t bytes = 0;
  std::byte* data = nullptr;
  bool writable = false;
};

/// An access outside all windows. It was answered with DECERR, and did nothing.
struct Fault {
  std::uint32_t address;
  bool writes;
};

class MemoryModel {
 public:
  explicit MemoryModel(const BusOptions& options);

  void open(std::vector<Window> windows) { windows_ = std::move(windows); }

  /// Sets its side of the port for the next edge.
  void drive(MemoryPort& port);
  /// Takes what passed at that edge.
  void clock(const MemoryPort& port);

  /// Whether no request is offered, half given or unanswered.
  [[nodiscard]] bool is_idle() const;
  /// The first one.
  [[nodiscard]] const std::optional<Fault>& fault() const { return fault_; }

 private:
  struct Transaction {
    Request request;
    std::optional<WriteData> written;
    std::uint64_t due;
    std::optional<Answer> answer{};  ///< Once it has taken effect.
  };

  struct Answers {
    Stalls stalls;
    std::deque<Transaction> waiting{};
    std::optional<Answer> offered{};
  };

  void accept(Answers& answers, const Request& request, const std::optional<WriteData>& written);
  void offer(Answers& answers, Channel<Answer>& channel);
  Answer read(const Request& request);
  Answer write(const Request& request, const WriteData& written);
  Answer refuse(const Request& request, Fault fault);

  std::uint32_t latency_;
  std::uint64_t cycle_ = 0;
  std::vector<Window> windows_;
  std::optional<Fault> fault_;

  Stalls ar_stalls_, aw_stalls_, w_stalls_;
  HoldChecker<Request> ar_{"AR"}, aw_{"AW"};
  HoldChecker<WriteData> w_{"W"};
  /// The halves of writes, which come in the same order but not at the same time.
  std::deque<Request> addresses_;
  std::deque<WriteData> data_;
  Answers reads_, writes_;
};

}  // namespace wavekiln::fpga
