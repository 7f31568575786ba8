// Which thread writes where depends on the arguments, so shaders are compiled as launches come.
// Launches whose plans differ only in their numbers share one.
#include "backends/webgl2/program.h"

#include <algorithm>

#include "passes/ownership/gather.h"
#include "support/error.h"
#include "support/math.h"

namespace wavekiln::webgl2 {
namespace {

namespace ownership = passes::ownership;

ir::Module with_offsets(ir::Module module) {
  passes::offset_buffers(module);
  return module;
}

}  // namespace

Program::Program(gl::Context& context, ir::Module module)
    : context_(context),
      arrays_(passes::array_params(module)),
      module_(with_offsets(std::move(module))),
      survey_(module_) {}

const Program::Variant& Program::variant(const ownership::Method& method) {
  if (const auto found = variants_.find(method); found != variants_.end()) return found->second;
  emit::FragmentSource source = emit::print_fragment_shader(gather_writes(survey_, method));
  std::int64_t most_vectors = 0;
  context_.run([&] { most_vectors = context_.integer(GL_MAX_FRAGMENT_UNIFORM_VECTORS); });
  const std::size_t words = emit::FragmentSource::own_words + source.words.size();
  if (std::cmp_greater(ceil_div(words, 4), most_vectors)) {
    fail(ErrorCode::limit_exceeded,
         "{}: its arguments and the places of its writes take {} words, and {} allows {}",
         module_.name, words, context_.driver().renderer, 4 * most_vectors);
  }
  Shader shader(context_, source.text, source.buffers.size(), module_.name);
  return variants_.emplace(method, Variant{std::move(source), std::move(shader)}).first->second;
}

void Program::plan(const ir::Size3& groups, std::span<const hal::Argument> arguments) {
  ownership::Launch launch{groups};
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const hal::Argument& argument = arguments[i];
    if (argument.buffer != nullptr) {
      const auto first = std::ranges::find(arguments, argument.buffer, &hal::Argument::buffer);
      launch.arguments.push_back(static_cast<ir::Bits>(first - arguments.begin()));
    } else {
      // No plan depends on a float.
      const bool matters = !is_float(module_.type(module_.params[i].value).scalar);
      launch.arguments.push_back(matters ? argument.bits : 0);
    }
  }
  if (launch_ == launch) return;
  launch_.reset();
  outputs_.clear();
  for (ownership::Output& output : plan_launch(survey_, launch)) {
    const Variant& compiled = variant(output.method);
    outputs_.emplace_back(std::move(output), &compiled);
  }
  launch_ = std::move(launch);
}

std::vector<Draw> Program::draws(const ir::Size3& groups,
                                 std::span<const hal::Argument> arguments) {
  std::vector<hal::Argument> all(arguments.begin(), arguments.end());
  for (const passes::ArrayParam& array : arrays_) {
    all.push_back({.bits = arguments[array.index].offset / array.stride});
  }
  plan(groups, all);

  std::vector<Draw> made;
  for (const auto& [output, compiled] : outputs_) {
    auto& target = static_cast<Texture&>(*all[output.param].buffer);
    const auto first = std::max<ownership::Number>(output.bytes.low, 0);
    const auto last =
        std::min(output.bytes.high, static_cast<ownership::Number>(target.shape().bytes()) - 1);
    if (first > last) continue;

    all.resize(module_.params.size());
    all.insert(all.end(), 2, {.buffer = &target});
    for (const std::uint32_t number : output.numbers) all.push_back({.bits = number});
    Draw& draw =
        made.emplace_back(Draw{&compiled->shader, &target, static_cast<std::uint64_t>(first),
                               static_cast<std::uint64_t>(last)});
    for (const std::size_t param : compiled->source.buffers) {
      draw.buffers.push_back(static_cast<Texture&>(*all[param].buffer).name());
    }
    for (const passes::ParamSource& word : compiled->source.words) {
      const hal::Argument& argument = all[word.param];
      const auto* const texture = static_cast<const Texture*>(argument.buffer);
      draw.words.push_back(
          word.word(texture != nullptr ? texture->shape().width_log2 : argument.bits));
    }
  }
  return made;
}

}  // namespace wavekiln::webgl2
