// The table in docs/backends.md is true of the device under test.
#include <map>
#include <sstream>

#include "backends_page.h"
#include "conformance/conformance.h"
#include "runtime/registry.h"

namespace {

using std::uint32_t;
using Row = std::map<std::string, std::string>;

std::vector<std::string> cells_of(const std::string& line) {
  std::vector<std::string> cells;
  std::istringstream rest(line.substr(1));
  for (std::string cell; std::getline(rest, cell, '|');) {
    cells.push_back(cell.size() > 2 ? cell.substr(1, cell.size() - 2) : "");
  }
  return cells;
}

/// Each row's cells by their headings, with the back end's bare name under "".
std::vector<Row> table() {
  std::vector<Row> rows;
  std::vector<std::string> headings;
  std::istringstream page(backends_page);
  for (std::string line; std::getline(page, line);) {
    if (!line.starts_with("| ")) continue;
    const std::vector<std::string> cells = cells_of(line);
    if (headings.empty()) {
      headings = cells;
      continue;
    }
    Row& row = rows.emplace_back();
    for (std::size_t i = 0; i < headings.size(); ++i) row[headings[i]] = cells.at(i);
    const std::size_t start = cells[0].find('`') + 1;
    row[""] = cells[0].substr(start, cells[0].rfind('`') - start);
  }
  return rows;
}

constexpr uint32_t threads = 8;

/// Runs one workgroup on 0, 1, 2... Gives false if the kernel is refused.
template <class T, class Body>
bool gives(const wk::Device& on, const std::vector<T>& expected, const Body& body) {
  const wk::Kernel kernel = [body](wk::Span<const T> x, wk::Span<T> y) {
    body(wk::global_id().x, x, y);
  };
  try {
    const auto y = on.zeros<T>(threads);
    on.launch(kernel, wk::Groups{1, threads}, on.upload(counting<T>(threads)), y);
    EXPECT_EQ(y.download(), expected);
    return true;
  } catch (const wk::Error& error) {
    EXPECT_EQ(error.code(), wk::ErrorCode::unsupported) << error.what();
    return false;
  }
}

template <class T>
bool squares(const wk::Device& on) {
  return gives<T>(on, {0, 1, 4, 9, 16, 25, 36, 49},
                  [](auto i, auto x, auto y) { y[i] = wk::cast<T>(x[i] * x[i]); });
}

template <class T>
bool adds_atomically(const wk::Device& on) {
  return gives<T>(on, {28, 0, 0, 0, 0, 0, 0, 0},
                  [](auto i, auto x, auto y) { wk::atomic_add(y[0], x[i]); });
}

std::map<std::string, bool> features_of(const wk::Device& on) {
  const std::vector<uint32_t> reversed{7, 6, 5, 4, 3, 2, 1, 0};
  const auto through_shared = [](auto i, auto x, auto y) {
    const wk::Shared<uint32_t> held(threads);
    held[i] = x[i];
    wk::barrier();
    y[i] = held[threads - 1 - i];
  };
  const auto scatter = [](auto i, auto x, auto y) { y[threads - 1 - x[i]] = i; };
  const auto assertion = [](auto i, auto x, auto y) {
    WK_ASSERT(x[i] < threads);
    y[i] = threads - 1 - x[i];
  };
  const auto neighbour = [](auto i, auto x, auto y) {
    y[i] = wk::subgroup_shuffle_xor(wk::Val(x[i]), 1U);
  };
  return {
      {"Barriers", gives(on, reversed, through_shared)},
      {"Atomics", adds_atomically<uint32_t>(on)},
      {"64-bit atomics", adds_atomically<std::uint64_t>(on)},
      {"Scattered writes", gives(on, reversed, scatter)},
      {"Reports", gives(on, reversed, assertion)},
      {"Subgroups", gives<uint32_t>(on, {1, 0, 3, 2, 5, 4, 7, 6}, neighbour)},
      {"Narrow types", squares<std::uint8_t>(on) && squares<std::int16_t>(on)},
      {"i64", squares<std::int64_t>(on)},
      {"f64", squares<double>(on)},
  };
}

TEST(BackendTable, HasARowForEachBackEndInTheOrderOfPreference) {
  std::vector<std::string> listed;
  for (const Row& row : table()) listed.push_back(row.at(""));
  std::vector<std::string> known;
  for (const auto& entry : wk::runtime::backend_entries()) known.emplace_back(entry.name);
  EXPECT_EQ(listed, known);
}

TEST(BackendTable, SaysWhatThisDeviceRunsAndRefuses) {
  // Some runs of the suite restrict their device.
  const wk::Device whole = wk::open_device(device().info().id);
  const wk::DeviceInfo& info = whole.info();
  const std::vector<Row> rows = table();
  const auto row = std::ranges::find(rows, info.backend, [](const Row& it) { return it.at(""); });
  ASSERT_NE(row, rows.end());
  const std::map<std::string, bool> found = features_of(whole);
  for (const auto& [feature, runs] : found) {
    EXPECT_THAT(row->at(feature), testing::AnyOf("some", runs ? "yes" : "no")) << feature;
  }
  // All other columns are the names and how it was verified.
  EXPECT_EQ(row->size(), found.size() + 4);

  EXPECT_EQ(found.at("Barriers"), info.capabilities.barriers);
  EXPECT_EQ(found.at("Atomics"), info.capabilities.atomics);
  EXPECT_TRUE(found.at("64-bit atomics") || !info.capabilities.wide_atomics);
  EXPECT_EQ(found.at("Scattered writes"), info.capabilities.scattered_writes);
  EXPECT_EQ(found.at("Reports"), info.capabilities.reports);
  EXPECT_EQ(found.at("Subgroups"), info.subgroup_size != 0);
  EXPECT_EQ(found.at("i64"), info.supports(wk::DType::i64));
  EXPECT_EQ(found.at("f64"), info.supports(wk::DType::f64));
}

}  // namespace
