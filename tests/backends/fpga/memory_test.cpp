// The allocator, and the model of memory with a test in the place of the circuit.
#include <set>

#include "backends/fpga/address_space.h"
#include "backends/fpga/memory_model.h"
#include "throws.h"

namespace wavekiln::fpga {
namespace {

TEST(AddressSpace, LeavesAPageBetweenRangesAndJoinsThoseThatComeBack) {
  AddressSpace space(0xFFFF'9000, 0x7000);
  EXPECT_EQ(space.take(16), 0xFFFF'9000);
  EXPECT_EQ(space.take(0x1010), 0xFFFF'B000);
  EXPECT_EQ(space.take(0x1000), 0xFFFF'E000);
  EXPECT_EQ(space.take(16), std::nullopt);
  space.give_back(0xFFFF'9000, 16);
  space.give_back(0xFFFF'E000, 0x1000);
  EXPECT_EQ(space.take(0x1010), std::nullopt);
  space.give_back(0xFFFF'B000, 0x1010);
  EXPECT_EQ(space.take(0x6000), 0xFFFF'9000);
}

constexpr std::uint32_t base = 0x1000;

Request beat_at(std::uint32_t address, std::uint8_t id = 0) { return {address, id, 0, 4, 1, 0}; }

/// Has 256 bytes that count up, and takes every answer at once.
struct Manager {
  explicit Manager(const BusOptions& options, bool writable = true) : memory(options) {
    for (std::size_t i = 0; i < bytes.size(); ++i) bytes[i] = static_cast<std::byte>(i);
    memory.open({{base, 250, bytes.data(), writable}});
    port.r.ready = port.b.ready = true;
  }
  void tick() {
    memory.drive(port);
    memory.clock(port);
  }
  Response write(std::uint32_t address, std::uint16_t strobes) {
    port.aw = {beat_at(address), true};
    port.w = {{{}, strobes, true}, true};
    tick();
    port.aw.valid = port.w.valid = false;
    while (!port.b.valid) tick();
    return port.b.payload.response;
  }

  std::array<std::byte, 256> bytes{};
  MemoryModel memory;
  MemoryPort port{};
};

TEST(MemoryModel, AnswersAfterItsLatency) {
  Manager manager({.latency = 7});
  manager.port.ar = {beat_at(base + 32, 5), true};
  manager.tick();
  manager.port.ar.valid = false;
  int cycles = 0;
  for (; !manager.port.r.valid; ++cycles) {
    EXPECT_FALSE(manager.memory.is_idle());
    manager.tick();
  }
  EXPECT_EQ(cycles, 7);
  EXPECT_EQ(manager.port.r.payload.id, 5);
  EXPECT_EQ(manager.port.r.payload.data[3], 35);
  EXPECT_TRUE(manager.memory.is_idle());
}

TEST(MemoryModel, WritesOnlyStrobedBytesOfWritableWindows) {
  Manager manager({});
  EXPECT_EQ(manager.write(base + 240, 0x0200), Response::okay);
  EXPECT_EQ(manager.bytes[248], std::byte{248});
  EXPECT_EQ(manager.bytes[249], std::byte{0});
  EXPECT_FALSE(manager.memory.fault());
  EXPECT_EQ(manager.write(base + 240, 0x0500), Response::decode_error);
  EXPECT_EQ(manager.bytes[248], std::byte{248});
  EXPECT_EQ(manager.memory.fault().value().address, base + 250);
  EXPECT_EQ(Manager({}, false).write(base, 1), Response::decode_error);
}

TEST(MemoryModel, StallsEveryChannelAndReordersOnlyAcrossIds) {
  Manager manager({.latency = 4, .stall_seed = 1});
  MemoryPort& port = manager.port;
  std::set<std::string> seen;
  std::uint32_t asked = 0;
  std::array<std::uint32_t, 2> answered{};
  for (int cycle = 0; cycle < 2000; ++cycle) {
    port.ar = {beat_at(base + asked % 16 * 16, asked % 2), true};
    manager.tick();
    if (!port.ar.ready) seen.insert("AR");
    if (!port.aw.ready) seen.insert("AW");
    if (port.aw.ready != port.w.ready) seen.insert("W");
    asked += port.ar.ready ? 1 : 0;
    if (!port.r.valid) continue;
    const auto& [data, id, response] = port.r.payload;
    const std::uint32_t number = 2 * answered.at(id)++ + id;
    EXPECT_EQ(data[0], number % 16 * 16);
    if (answered[1] > answered[0]) seen.insert("overtaking");
  }
  EXPECT_THAT(seen, testing::UnorderedElementsAre("AR", "AW", "W", "overtaking"));
}

TEST(MemoryModel, CatchesAManagerThatBreaksTheProtocol) {
  const auto is_caught = [](const std::string& words, const std::function<void(MemoryPort&)>& act) {
    Manager manager({.stall_seed = 1});
    manager.port.ar = manager.port.aw = {beat_at(base), true};
    manager.port.w = {{{}, 0, true}, true};
    return throws(ErrorCode::internal, words, [&] {
      for (int cycle = 0; cycle < 1000; ++cycle) {
        manager.tick();
        act(manager.port);
      }
    });
  };
  EXPECT_TRUE(is_caught("AR: VALID fell", [](MemoryPort& port) { port.ar.valid ^= true; }));
  EXPECT_TRUE(is_caught("AW: it changed", [](MemoryPort& port) { port.aw.payload.id ^= 1; }));
  EXPECT_TRUE(is_caught("W: it changed", [](MemoryPort& port) { ++port.w.payload.data[9]; }));
  EXPECT_TRUE(is_caught("not marked LAST", [](MemoryPort& port) {
    if (port.w.ready) port.w.payload.last = false;
  }));
  EXPECT_TRUE(is_caught("not one whole aligned beat", [](MemoryPort& port) {
    if (port.ar.ready) port.ar.payload.address = base + 4;
  }));
  EXPECT_FALSE(is_caught("", [](MemoryPort& /*port*/) {}));
}

}  // namespace
}  // namespace wavekiln::fpga
