// StableHLO as text, in MLIR's generic form, which changes least between versions. Equal operations
// are written once and unused ones not at all, so callers can build naively.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "ir/evaluate.h"

namespace wavekiln::emit::stablehlo {

using Sides = std::vector<std::uint64_t>;

struct Tensor {
  std::string name;
  DType type{};
  Sides sides;
};
using Tensors = std::vector<Tensor>;

/// The unsigned integer of this many bytes.
DType unsigned_type(std::uint64_t bytes);
std::uint64_t product(std::span<const std::uint64_t> sides);
/// An attribute that lists numbers.
std::string numbers(std::string_view name, const Sides& values);

class Writer {
 public:
  using Build = std::function<Tensors(const Tensors& params)>;

  /// A module whose `main` is `build`. Of `params` only types and sides count. Result i takes over
  /// the memory of parameter `donors[i]`.
  std::string module(std::string_view name, Tensors params, std::span<const std::size_t> donors,
                     const Build& build);
  /// The text of a region, for `op` or `loop`.
  std::string region(Tensors params, const Build& build);

  Tensor op(std::string_view name, const Tensors& operands, DType type, Sides sides,
            std::string_view attributes = "", std::string_view region = "");
  Tensors loop(const Tensors& initial, const Build& condition, const Build& body);

  Tensor constant(DType type, ir::Bits bits);
  Tensor bitcast(const Tensor& x, DType type);
  Tensor reshape(const Tensor& x, const Sides& sides);
  /// Axis i of `x` becomes axis `places[i]`, and the others repeat it.
  Tensor broadcast(const Tensor& x, const Sides& sides, const Sides& places = {});
  /// `sides` elements from `first` on, with `fill` for what lies outside `x`. `first` is along the
  /// last axis.
  Tensor window(const Tensor& x, const Sides& sides, const Tensor& fill, std::int64_t first = 0);
  /// A start that would reach outside is moved inside.
  Tensor dynamic_slice(const Tensor& x, const Tensors& starts, const Sides& sides);
  /// `x`, of one axis, with `part` from `start` on.
  Tensor update(const Tensor& x, const Tensor& part, const Tensor& start);

 private:
  struct Statement {
    std::size_t number;
    std::string text;
  };
  struct Block {
    std::vector<Statement> statements;
    std::map<std::string, std::size_t> numbers;
  };

  std::string body(Tensors& params, const Build& build, std::string_view terminator,
                   Tensors& results);
  std::string statement(const std::string& operation, std::size_t results);

  std::vector<Block> blocks_;
  std::size_t next_number_ = 0;
};

}  // namespace wavekiln::emit::stablehlo
