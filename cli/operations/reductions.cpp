// The command's names for wavekiln/ops/reductions.h, and for softmax, which has their options.
#include "cli/operations/families.h"

namespace wavekiln::cli {
namespace {

constexpr Option any_axis{"axis", Kind::axis};
constexpr Option last_axis{"axis", Kind::axis, "-1"};
constexpr Option keep_axis = flag_option("keep_axis");
constexpr Option shortest{"epsilon", Kind::number, "1e-12"};

ReduceOptions reduce_options(const Call& call) {
  return {call.arguments.axis("axis"), call.arguments.flag("keep_axis"), call.out};
}

LengthOptions length_options(const Call& call) {
  return {call.arguments.axis("axis").value(), call.arguments.number("epsilon").value(), call.out};
}

template <Tensor (*Function)(const Tensor&, const ReduceOptions&)>
Operation reduction(std::string_view name, std::string_view summary) {
  return {name, {{"A"}}, summary, {any_axis, keep_axis}, [](Call& call) {
            return Function(call[0], reduce_options(call));
          }};
}

template <Tensor (*Function)(const Tensor&, const AxisOptions&)>
Operation along_an_axis(std::string_view name, std::string_view summary) {
  return {name, {{"A"}}, summary, {last_axis}, [](Call& call) {
            return Function(call[0], {call.arguments.axis("axis").value(), call.out});
          }};
}

Tensor apply_transpose(Call& call) {
  const Arguments& given = call.arguments;
  return transpose(call[0], {given.axis("first").value(), given.axis("second").value(), call.out});
}

}  // namespace

std::vector<Operation> reduction_operations() {
  return {
      reduction<sum>("sum", "the sum along an axis, or without one of all elements"),
      reduction<prod>("prod", "the product"),
      reduction<max>("max", "the greatest element"),
      reduction<min>("min", "the least element"),
      reduction<argmax>("argmax", "the index of the first greatest element"),
      {.name = "dot",
       .inputs = {{"A"}, {"B"}},
       .summary = "the sum of the products of A and B, which have one shape",
       .options = {any_axis, keep_axis},
       .apply = [](Call& call) { return dot(call[0], call[1], reduce_options(call)); }},
      along_an_axis<cumsum>("cumsum", "running sums"),
      {.name = "normalize",
       .inputs = {{"A"}},
       .summary = "each vector over its Euclidean length",
       .options = {last_axis, shortest},
       .apply = [](Call& call) { return normalize(call[0], length_options(call)); }},
      {.name = "cosine_similarity",
       .inputs = {{"A"}, {"B"}},
       .summary = "the cosine of the angle between vectors",
       .options = {last_axis, shortest},
       .apply =
           [](Call& call) { return cosine_similarity(call[0], call[1], length_options(call)); }},
      {.name = "transpose",
       .inputs = {{"A"}},
       .summary = "A with two axes swapped",
       .options = {{"first", Kind::axis, "-2"}, {"second", Kind::axis, "-1"}},
       .apply = apply_transpose},
      along_an_axis<softmax>("softmax", "exp(A) over its sum along an axis"),
  };
}

}  // namespace wavekiln::cli
