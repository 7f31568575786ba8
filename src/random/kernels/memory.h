// The memory of a random kernel. In every array each thread owns a few elements, which only it
// writes; others read them only between two barriers.
#pragma once

#include "random/kernels/pool.h"
#include "random/kernels/random_kernel.h"

namespace wavekiln::test {

class Memory {
 public:
  /// Declares the parameters and the shared arrays, and gives the pool its first values.
  Memory(Pool& pool, RandomKernel& kernel, std::uint32_t shared_arrays);

  [[nodiscard]] ir::ValueId local_index() const { return local_; }
  [[nodiscard]] std::size_t array_count() const { return arrays_.size(); }
  void forget_from(std::size_t first) { arrays_.resize(first); }

  std::uint32_t loops = 0;  ///< Around the code that is being built.

  /// Declares and fills a thread's own variable, array or structure.
  void declare_local();
  // These add what they read to the pool.
  Value read_input();
  Value read_own();
  /// All threads of the workgroup must be here.
  Value read_neighbour();
  void write_own();
  void update_atomically();

  /// Lets a value show in the results: an integer in the thread's hash, a float in a buffer.
  void observe(const Value& value);
  /// Comes before each `return`.
  void save_hash();

 private:
  struct Array {
    ir::ValueId pointer = ir::no_value;  ///< To the array, or to a lone element.
    ir::TypeId element{};
    ir::Space space = ir::Space::thread;
    bool lone = false;
    /// A thread's elements are as far apart as there are threads; otherwise they are neighbours.
    bool spread = false;
  };
  /// An element, or `count` neighbouring ones.
  struct Place {
    ir::ValueId pointer;
    std::uint32_t count;
    ir::TypeId type;
  };

  ir::TypeId array_type(ir::TypeId element, std::uint32_t count);
  ir::ValueId add_buffer(const std::string& name, ir::TypeId element, std::uint32_t count,
                         bool read_only = false);
  /// Beside those that float results may still need.
  [[nodiscard]] bool has_spare_buffer() const;
  Array global_array(ir::TypeId element);
  void fill(const Array& array);
  Array any_array();
  ir::ValueId element(const Array& array, ir::ValueId owner, ir::ValueId index);
  ir::ValueId own_element(const Array& array, ir::ValueId index);
  Place any_place(const Array& array, ir::ValueId owner);
  ir::ValueId small_index();
  Value load(const Place& place);
  void update_own(const Array& array);

  Pool& pool_;
  ir::Builder& b_;
  RandomKernel& kernel_;
  std::uint32_t threads_;
  ir::ValueId local_{}, first_thread_{}, thread_{};
  ir::ValueId input_{}, hashes_{}, hash_{}, counters_{}, shared_counter_{};
  std::vector<Array> arrays_;
  std::map<DType, Array> float_outputs_;
};

}  // namespace wavekiln::test
