// What a queue knows while it draws. Draws and clears wait in a scene until the rendering ends, or
// until a barrier or a query needs them done.
#pragma once

#include "driver/execution.h"
#include "driver/graphics/draw_state.h"
#include "render/scene.h"

namespace wavekiln::driver {

class GraphicsPipeline;

/// The numbers of a draw command.
struct DrawCall {
  bool indexed = false;
  std::uint32_t elements = 0;
  std::uint32_t instances = 0;
  std::uint32_t first_element = 0;
  std::int32_t vertex_offset = 0;  ///< If it is indexed.
  std::uint32_t first_instance = 0;
  std::uint32_t index = 0;  ///< Among those of one command.
};

class Drawing final : public Draws {
 public:
  explicit Drawing(Execution& run);

  void begin(const render::Targets& targets);
  void clear(std::span<const render::Clear> clears) {
    for (const render::Clear& one : clears) scene_.clear(one);
  }
  void draw(const DrawCall& call);
  void flush() override;
  void end();

  DrawState& change_state() {
    fragment_state_.reset();
    return state_;
  }
  /// Of the draws up to the last flush.
  [[nodiscard]] const render::Counts& counts() const { return scene_.counts; }
  /// A query takes a place for each.
  [[nodiscard]] std::uint32_t view_count() const;

  GraphicsPipeline* pipeline = nullptr;
  std::array<std::span<const std::byte>, most_vertex_bindings> vertex_buffers;
  std::span<const std::byte> indices;
  std::uint32_t index_bytes = 4;

 private:
  [[nodiscard]] render::Elements elements_of(const DrawCall& call) const;
  void draw_view(const DrawCall& call, std::uint32_t view);

  Execution& run_;
  render::Scene scene_;
  DrawState state_;
  std::optional<render::FragmentState> fragment_state_;  ///< What follows from `state_`.
  std::uint64_t draws_ = 0;                              ///< In the rendering so far.
  render::Counts at_begin_;
  // Kept, so that a draw allocates nothing.
  std::vector<render::AttributeSource> sources_;
  std::vector<render::Word> vertex_arguments_;
  std::vector<render::Word> fragment_arguments_;
};

Drawing& drawing_of(Execution& run);

}  // namespace wavekiln::driver
