// Encoding of tensor maps, and repacking of the matrices that they cannot describe.
#include "backends/cuda/tensor_maps.h"

#include <algorithm>
#include <bit>

#include "ir/builder.h"
#include "support/error.h"
#include "support/math.h"

namespace wavekiln::cuda {
namespace {

constexpr std::uint32_t piece_bytes = 16;
constexpr std::uint32_t repack_threads = 256;

}  // namespace

ir::Module repack_kernel(DType element) {
  using namespace ir;
  const auto piece_elements = static_cast<std::uint32_t>(piece_bytes / size_of(element));
  Module module;
  module.name = "repack";
  module.group_size = {repack_threads, 1, 1};
  const TypeId buffer =
      module.types.pointer(Space::global, module.types.array(scalar_type(element), 0));
  const ValueId from = module.add_param(buffer, "from", true);
  const ValueId to = module.add_param(buffer, "to");
  const ValueId rows = module.add_param(u32_type, "rows");
  const ValueId cols = module.add_param(u32_type, "cols");
  const ValueId row_stride = module.add_param(u32_type, "row_stride");
  const ValueId batch_stride = module.add_param(u32_type, "batch_stride");
  const ValueId row_pieces = module.add_param(u32_type, "row_pieces");
  const ValueId pieces = module.add_param(u32_type, "pieces");

  Builder b(module, module.body);
  const ValueId piece = b.builtin(Builtin::global_id);
  b.if_then(b.less(piece, pieces), [&] {
    const ValueId line = b.op(Op::divide, {piece, row_pieces});
    const ValueId start = b.add(b.multiply(b.op(Op::divide, {line, rows}), batch_stride),
                                b.multiply(b.op(Op::remainder, {line, rows}), row_stride));
    const ValueId first =
        b.with_constant(Op::multiply, b.op(Op::remainder, {piece, row_pieces}), piece_elements);
    // The padding repeats the last column; the map's sizes keep it from being read.
    const ValueId last = b.with_constant(Op::subtract, cols, 1);
    Values elements;
    for (std::uint32_t i = 0; i < piece_elements; ++i) {
      const ValueId col = b.op(Op::min, {b.with_constant(Op::add, first, i), last});
      elements.push_back(b.load(b.element(from, b.add(start, col))));
    }
    const ValueId at = b.with_constant(Op::multiply, b.convert(piece, DType::u64), piece_elements);
    b.store(b.element(to, at), b.compose(elements));
  });
  b.return_();
  return module;
}

/// A batch of matrices in device memory. Strides count elements.
struct TensorMaps::View {
  Address data = 0;
  std::uint64_t batches = 1;
  std::uint64_t rows = 1;
  std::uint64_t cols = 1;
  std::uint64_t row_stride = piece_bytes;
  std::uint64_t batch_stride = piece_bytes;
};

TensorMaps::TensorMaps(Context& context, const Compiler& compiler,
                       std::vector<emit::TensorMapUse> uses, const Memory& spare)
    : context_(context),
      uses_(std::move(uses)),
      maps_(uses_.size()),
      copies_(uses_.size()),
      compiler_(compiler),
      spare_(spare.address) {
  for (const emit::TensorMapUse& use : uses_) {
    if (!use.matrix.aligned) repacker(use.matrix.element);
  }
}

Function& TensorMaps::repacker(DType element) {
  const auto found = repackers_.find(element);
  if (found != repackers_.end()) return found->second;
  return repackers_
      .try_emplace(element, context_, compiler_, emit::print_cuda(repack_kernel(element)))
      .first->second;
}

void TensorMaps::prepare(StreamHandle stream, std::span<const hal::Argument> arguments) {
  for (std::size_t i = 0; i < uses_.size(); ++i) {
    const ir::MatrixParam& matrix = uses_[i].matrix;
    const auto values = arguments.subspan(matrix.index, ir::MatrixParam::param_count);
    View view{address_of({*values[0].buffer, values[0].offset}),
              values[1].bits,
              values[2].bits,
              values[3].bits,
              values[4].bits,
              values[5].bits};
    if (view.batches == 0 || view.rows == 0 || view.cols == 0) {
      view = {.data = spare_ + (uses_[i].stores ? piece_bytes : 0)};
    } else if (!matrix.aligned || view.row_stride == 0 || view.batch_stride == 0) {
      ensure(!uses_[i].stores, "only operands are repacked");
      view = repacked(stream, matrix.element, view, copies_[i]);
    }
    encode(uses_[i], view, maps_[i]);
  }
}

void TensorMaps::finish() {
  for (std::optional<Memory>& copy : copies_) copy.reset();
}

TensorMaps::View TensorMaps::repacked(StreamHandle stream, DType element, const View& matrix,
                                      std::optional<Memory>& copy) {
  const std::uint64_t piece_elements = piece_bytes / size_of(element);
  const std::uint64_t row_pieces = ceil_div(matrix.cols, piece_elements);
  const std::uint64_t pieces = matrix.batches * matrix.rows * row_pieces;
  View padded = matrix;
  padded.data = copy.emplace(context_, stream, pieces * piece_bytes).address;
  padded.row_stride = row_pieces * piece_elements;
  padded.batch_stride = padded.row_stride * matrix.rows;

  std::array values{matrix.data,       padded.data,         matrix.rows, matrix.cols,
                    matrix.row_stride, matrix.batch_stride, row_pieces,  pieces};
  std::array<void*, values.size() + 1> pointers{};
  std::ranges::transform(values, pointers.begin(), [](std::uint64_t& value) { return &value; });
  repacker(element).launch(
      stream, {static_cast<std::uint32_t>(ceil_div(pieces, repack_threads)), 1, 1}, pointers);
  return padded;
}

void TensorMaps::encode(const emit::TensorMapUse& use, const View& view, TensorMap& map) {
  const std::size_t size = size_of(use.matrix.element);
  constexpr std::array types{map_u8, map_u16, map_u32, map_u64};
  constexpr std::array swizzles{map_swizzle_32, map_swizzle_64, map_swizzle_128};
  const std::array sides{view.cols, view.rows, view.batches};
  const std::array strides{view.row_stride * size, view.batch_stride * size};
  const std::array box{use.cols, use.rows, 1U};
  const std::array steps{1U, 1U, 1U};
  context_.check(
      context_.driver.encode_tensor_map(
          &map, use.rounds_to_tf32 ? map_tf32 : types.at(std::countr_zero(size)), sides.size(),
          std::bit_cast<void*>(view.data), sides.data(), strides.data(), box.data(), steps.data(),
          map_no_interleave, swizzles.at(use.cols * size / 64), map_promote_128, map_fill_zero),
      "describing a matrix to the copy engine");
}

}  // namespace wavekiln::cuda
