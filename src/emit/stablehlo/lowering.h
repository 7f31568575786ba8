// Runs a kernel once, for all its threads or trips together, and writes down what that takes.
#pragma once

#include <deque>

#include "emit/stablehlo/kernel.h"
#include "emit/stablehlo/tiles.h"

namespace wavekiln::emit::stablehlo {

class Lowering {
 public:
  Lowering(Writer& writer, const Kernel& kernel, const Launch& launch)
      : arrays_(writer), kernel_(kernel), module_(kernel.module()), launch_(launch) {}

  /// From the parameters of `main` to its results.
  Tensors run(const Tensors& inputs);

 private:
  /// The scalars of one or more values; a vector has several.
  using Parts = std::vector<Array>;
  /// The threads that have taken an `exit` or a `next`, and what they gave.
  struct Arrival {
    Array mask;
    Parts parts;
  };
  using Target = std::pair<ir::Label, ir::Op>;

  // lowering.cpp
  void bind_params();
  void lower(const ir::Inst& inst);
  Parts compute(const ir::Inst& inst);
  Array compute_tile(const ir::Inst& inst);
  Array builtin(const ir::Inst& inst);
  Pointer variable(const ir::Type& pointer);
  TilePlace place_of(const ir::Inst& inst, ir::ValueId tile);
  const Array& scalar(ir::ValueId value) { return values_[value].at(0); }
  Parts parts_of(std::span<const ir::ValueId> values);
  void bind(std::span<const ir::ValueId> values, const Parts& parts);

  // control.cpp
  void walk(const ir::Region& region);
  void construct(const ir::Inst& inst);
  void jump(const Target& target, const Parts& parts);
  Arrival take(const Target& target);
  void branch(const ir::Inst& inst);
  void choose(const ir::Inst& inst);
  void map(const ir::Inst& inst);
  void distribute(const ir::Inst& inst);
  Arrival trip(const ir::Inst& loop, const Parts& params);
  bool unroll(const ir::Inst& loop);
  void loop_together(const ir::Inst& loop);
  void loop_apart(const ir::Inst& loop);
  Parts widened(std::span<const ir::ValueId> like, Parts parts);
  void repeat(const ir::Inst& loop, std::vector<Array*> state,
              const std::function<Array()>& condition, const std::function<void()>& body);

  Arrays arrays_;
  const Kernel& kernel_;
  const ir::Module& module_;
  const Launch& launch_;
  ir::ValueMap<Parts> values_;
  ir::ValueMap<Pointer> pointers_;
  std::deque<Array> memories_;  ///< The parameters of `main`, then variables.
  Dims domain_ = uniform;       ///< The threads, trips or elements that run the present code,
  Array mask_;                  ///< and which of them are active.
  std::map<Target, Arrival> arrivals_;
  std::uint64_t copies_ = 1;  ///< How many times unrolled loops repeat the present code.
};

}  // namespace wavekiln::emit::stablehlo
