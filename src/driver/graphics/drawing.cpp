// A draw takes copies of its descriptors' contents and push constants, as its programs' arguments.
#include "driver/graphics/drawing.h"

#include <bit>

#include "driver/graphics/graphics_pipeline.h"

namespace wavekiln::driver {
namespace {

std::span<const std::byte> from_offset(std::span<const std::byte> bytes, std::uint64_t offset) {
  return bytes.subspan(std::min<std::uint64_t>(offset, bytes.size()));
}

}  // namespace

Drawing::Drawing(Execution& run) : run_(run) {
  if (run.counters == nullptr) return;
  scene_.report_time = [counters = run.counters](const std::string& shader, double seconds) {
    counters->add_time(shader, std::chrono::duration<double>(seconds));
  };
}

Drawing& drawing_of(Execution& run) {
  if (!run.draws) run.draws = std::make_unique<Drawing>(run);
  return static_cast<Drawing&>(*run.draws);
}

void Drawing::begin(const render::Targets& targets) {
  scene_.begin(targets);
  fragment_state_.reset();
  draws_ = 0;
  at_begin_ = scene_.counts;
}

std::uint32_t Drawing::view_count() const {
  return std::max(std::popcount(scene_.targets().views), 1);
}

void Drawing::draw(const DrawCall& call) {
  if (pipeline == nullptr || !state_.vertex_input)
    refuse(VK_ERROR_UNKNOWN, "a draw has no pipeline bound, or no vertex input set");
  ++draws_;
  for (std::uint32_t views = std::max(scene_.targets().views, 1U); views != 0; views &= views - 1)
    draw_view(call, std::countr_zero(views));
}

render::Elements Drawing::elements_of(const DrawCall& call) const {
  if (!call.indexed) return {call.elements, call.first_element};
  return {call.elements, static_cast<std::uint32_t>(call.vertex_offset), index_bytes,
          from_offset(indices, std::uint64_t{call.first_element} * index_bytes)};
}

void Drawing::draw_view(const DrawCall& call, std::uint32_t view) {
  const Bindings& bindings = run_.graphics;
  const VertexInput& input = *state_.vertex_input;
  const auto& vertex = pipeline->vertex_stage(input.state, bindings);
  render::Draw draw{.vertex = &vertex.program,
                    .state = state_.primitive_state(scene_.targets()),
                    .elements = elements_of(call),
                    .first_instance = call.first_instance,
                    .instances = call.instances,
                    .layer = view};
  vertex.parameters.write_words(bindings, vertex_arguments_);
  render::append_words(
      vertex_arguments_,
      render::VertexConstants{draw.elements.base, call.first_instance, call.index, view});
  sources_.clear();
  for (std::size_t i = 0; i < input.state.size(); ++i) {
    const auto [binding, offset, per_instance, divisor] = input.places[i];
    sources_.push_back({from_offset(vertex_buffers[binding], offset), state_.strides[binding],
                        input.state[i].format.bytes, per_instance, divisor});
  }
  fragment_arguments_.clear();
  if (!state_.discards) {
    if (!fragment_state_) fragment_state_ = state_.fragment_state(scene_.targets());
    const auto& fragment = pipeline->fragment_stage(*fragment_state_, bindings);
    draw.fragment = &fragment.program;
    fragment.parameters.write_words(bindings, fragment_arguments_);
    render::FragmentConstants constants = state_.fragment_constants(fragment_state_->samples);
    constants.view_index = view;
    render::append_words(fragment_arguments_, constants);
  }
  scene_.draw(draw, sources_, vertex_arguments_, fragment_arguments_);
}

void Drawing::flush() {
  if (scene_.is_empty()) return;
  run_.traced(
      "rendering", "draw", [] { return std::string("up to a barrier or a query"); },
      [&] { scene_.flush(); });
}

void Drawing::end() {
  const render::Rect area = scene_.targets().area;
  run_.traced(
      "rendering", "draw",
      [&] {
        return text("{} draws in {}x{}", draws_, area.right - area.left, area.bottom - area.top);
      },
      [&] { scene_.end(); });
  if (run_.counters == nullptr) return;
  const render::Counts& now = scene_.counts;
  run_.counters->add({.draws = draws_,
                      .triangles = now.triangles - at_begin_.triangles,
                      .pixels = now.fragments.invocations - at_begin_.fragments.invocations});
}

}  // namespace wavekiln::driver
