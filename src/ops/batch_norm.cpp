// Batch normalisation. A batch's own statistics take two passes: one for a rough mean, and one for
// the deviations from it, whose mean corrects it. So a mean far from zero costs no accuracy.
#include <bit>

#include "ops/sliding_window.h"
#include "ops/working_type.h"
#include "support/math.h"

namespace wavekiln {
namespace {

using Index = Val<std::uint32_t>;

/// The input is [batch, channels, places], or with channels last [places, channels].
struct Plan {
  bool channels_last = false;
  std::uint32_t channels = 0;  ///< Sides of a tile.
  std::uint32_t places = 0;
  auto operator<=>(const Plan&) const = default;

  /// The two in the order of rows and columns.
  template <class T>
  [[nodiscard]] std::pair<T, T> ordered(const T& channel, const T& place) const {
    return channels_last ? std::pair{place, channel} : std::pair{channel, place};
  }
  [[nodiscard]] Shape shape(std::uint64_t channel_count, std::uint64_t place_count) const {
    const auto [rows, cols] = ordered(channel_count, place_count);
    return {rows, cols};
  }
  [[nodiscard]] unsigned place_axis() const { return channels_last ? 0 : 1; }
};

/// A matrix whose tiles are named by channel and place, whichever of them is the row.
template <class T, class Element>
class ChannelTiles {
 public:
  ChannelTiles(const Plan& plan, const Matrix<Element>& matrix, std::uint32_t places,
               Index batch = 0U)
      : plan_(plan),
        tiles_(matrix.tiles(plan.ordered(plan.channels, places).first,
                            plan.ordered(plan.channels, places).second, batch)) {}

  [[nodiscard]] Index channels() const { return plan_.ordered(tiles_.rows(), tiles_.cols()).first; }
  [[nodiscard]] Index places() const { return plan_.ordered(tiles_.rows(), tiles_.cols()).second; }
  [[nodiscard]] Val<Tile<T>> load(Index channel, Index place = 0U) const {
    const auto [row, col] = plan_.ordered(channel, place);
    return tiles_.template load<T>(row, col);
  }
  void store(Index channel, Index place, Val<Tile<T>> tile) const {
    const auto [row, col] = plan_.ordered(channel, place);
    tiles_.store(row, col, tile);
  }

 private:
  Plan plan_;
  Tiles<Element> tiles_;
};
template <class T>
using Reader = ChannelTiles<T, const Any>;
template <class T>
using Writer = ChannelTiles<T, Any>;

/// Leaves in each place of `sums` a part of `factor` times the sum of `x - centre`, and in
/// `squares` the same of its square. `centre` and `squares` come together or not at all.
template <class T>
void sum_tiles(const Plan& plan, Matrix<const Any> x, Matrix<const Any> centre, Val<T> factor,
               Matrix<Any> sums, Matrix<Any> squares) {
  const Writer<T> parts(plan, sums, 1);
  const Index along = Reader<T>(plan, x, plan.places).places();
  const auto [rows, cols] = plan.ordered(plan.channels, plan.places);
  const auto [line_rows, line_cols] = plan.ordered(1U, plan.places);
  for (auto [channel, part] : distribute(parts.channels(), parts.places())) {
    const Val middle =
        centre.given() ? Reader<T>(plan, centre, 1).load(channel) : zeros<T>(rows, cols);
    Var total = zeros<T>(rows, cols);
    Var total_square = zeros<T>(rows, cols);
    for (auto trip : range(part, x.batches() * along, parts.places())) {
      const Val values = Reader<T>(plan, x, plan.places, trip / along).load(channel, trip % along);
      if (centre.given()) {
        const Val place =
            iota(line_rows, line_cols, plan.place_axis()) + trip % along * plan.places;
        const Val deviation =
            select(place < (plan.channels_last ? x.rows() : x.cols()), values - middle, T{0});
        total += deviation;
        total_square += deviation * deviation;
      } else {
        total += values;
      }
    }
    parts.store(channel, part, reduce_sum(total, plan.place_axis()) * factor);
    if (squares.given()) {
      Writer<T>(plan, squares, 1)
          .store(channel, part, reduce_sum(total_square, plan.place_axis()) * factor);
    }
  }
}

/// A given `offset` is the mean's own error, and `square` the mean square about `mean`.
template <class T>
void normalise_tiles(const Plan& plan, Matrix<const Any> x, Matrix<const Any> mean,
                     Matrix<const Any> offset, Matrix<const Any> square, Matrix<const Any> weight,
                     Matrix<const Any> bias, Val<T> epsilon, Matrix<Any> out) {
  const auto [rows, cols] = plan.ordered(plan.channels, plan.places);
  const auto grid = out.tiles(rows, cols);
  for (const BatchedTileIndex at : distribute(out.batches(), grid.rows(), grid.cols())) {
    const auto of_channel = [&](const Matrix<const Any>& vector) {
      return Reader<T>(plan, vector, 1).load(plan.ordered(at.row, at.col).first);
    };
    Var y = x.tiles(rows, cols, at.batch).template load<T>(at.row, at.col) - of_channel(mean);
    Var variance = of_channel(square);
    if (offset.given()) {
      const Val error = of_channel(offset);
      y -= error;
      variance = max(variance - error * error, 0);
    }
    const Val scale = rsqrt(variance + epsilon);
    y *= weight.given() ? scale * of_channel(weight) : scale;
    if (bias.given()) y += of_channel(bias);
    out.tiles(rows, cols, at.batch).store(at.row, at.col, y);
  }
}

Plan plan_for(const Tensor& x, bool channels_last) {
  // A thread that sums a tile's places alone must not make too long a chain of them.
  if (!x.device().info().capabilities.barriers) return {channels_last, 16, 16};
  const std::uint32_t elements = x.device().info().kind == DeviceKind::cpu ? 4096 : 2048;
  const std::uint64_t length = x.shape()[x.shape().rank() - 1];
  const auto cols =
      static_cast<std::uint32_t>(std::bit_ceil(std::clamp<std::uint64_t>(length, 4, 256)));
  return channels_last ? Plan{true, cols, elements / cols} : Plan{false, elements / cols, cols};
}

struct Moments {
  Tensor first;
  std::optional<Tensor> second;  ///< Only about a centre.
};

/// For each channel, `factor` times the sums of `x - centre` and of its square.
template <class T>
Moments moments(const Plan& plan, const Tensor& x, const std::optional<Tensor>& centre, T factor) {
  const Device device = x.device();
  const std::size_t rank = x.shape().rank();
  const auto [channels, places] = plan.ordered(x.shape()[rank - 2], x.shape()[rank - 1]);
  const std::uint64_t tiles = x.size() / (channels * places) * ceil_div(places, plan.places);
  // Enough parts to fill a large GPU, and no more than the next pass sums in a few tiles.
  const std::uint64_t parts = std::min<std::uint64_t>(ceil_div(tiles, 8), 1024);
  const auto kernel = ops::kernel_for(plan, [&] {
    return Kernel("batch_statistics", [plan](Matrix<const Any> in, Matrix<const Any> middle,
                                             Val<T> by, Matrix<Any> sums, Matrix<Any> squares) {
      sum_tiles<T>(plan, in, middle, by, sums, squares);
    });
  });
  const auto partial = [&, shape = plan.shape(channels, parts)] {
    return device.empty(dtype_of<T>, shape);
  };
  const Moments sums{partial(), centre ? std::optional(partial()) : std::nullopt};
  device.launch(kernel, x, centre, factor, sums.first, sums.second);
  const auto whole = [&](const Tensor& part) {
    return parts == 1 ? part : moments<T>(plan, part, std::nullopt, 1).first;
  };
  return {whole(sums.first), centre ? std::optional(whole(*sums.second)) : std::nullopt};
}

template <class T>
void normalise(const Tensor& x, bool channels_last, std::uint64_t channels,
               const BatchNormOptions& options, const Tensor& out) {
  const Plan plan = plan_for(x, channels_last);
  const auto as_line = [&](const std::optional<Tensor>& vector) -> std::optional<Tensor> {
    if (!vector) return std::nullopt;
    return ops::as_matrix(vector->reshape(plan.shape(channels, 1)));
  };
  std::optional<Tensor> mean = as_line(options.mean);
  std::optional<Tensor> square = as_line(options.variance);
  std::optional<Tensor> offset;
  if (!mean) {
    const std::uint64_t count = x.size() / channels;
    const T share = 1 / static_cast<T>(count);
    mean = moments<T>(plan, x, std::nullopt, share).first;
    const Moments about_mean = moments<T>(plan, x, mean, share);
    offset = about_mean.first;
    square = about_mean.second;
  }
  const auto kernel = ops::kernel_for(plan, [&] {
    using In = Matrix<const Any>;
    return Kernel("batch_norm", [plan](In in, In middle, In error, In spread, In weight, In bias,
                                       Val<T> epsilon, Matrix<Any> to) {
      normalise_tiles<T>(plan, in, middle, error, spread, weight, bias, epsilon, to);
    });
  });
  x.device().launch(kernel, x, mean, offset, square, as_line(options.weight), as_line(options.bias),
                    static_cast<T>(options.epsilon), out);
}

void check(const std::vector<ops::Input>& inputs, const BatchNormOptions& options) {
  const Shape& shape = inputs.front().tensor->shape();
  if (shape.rank() < 2) {
    fail(ErrorCode::invalid_argument,
         "batch_norm: the input is {}, but must be [batch, channels, ...]", to_string(shape));
  }
  if (options.mean.has_value() != options.variance.has_value()) {
    fail(ErrorCode::invalid_argument, "batch_norm: give both mean and variance, or neither");
  }
  ops::require_epsilon("batch_norm", options.epsilon);
  ops::require_reach("batch_norm", inputs, shape);
  for (const ops::Input& vector : std::span(inputs).subspan(1)) {
    ops::require_one_a_channel("batch_norm", vector, shape[1]);
  }
}

}  // namespace

Tensor batch_norm(const Tensor& input, const BatchNormOptions& options) {
  const std::vector<ops::Input> inputs{{"the input", input},
                                       {"mean", options.mean},
                                       {"variance", options.variance},
                                       {"weight", options.weight},
                                       {"bias", options.bias}};
  check(inputs, options);
  const Shape& shape = input.shape();
  const DType type = ops::float_result(input.dtype());
  const auto is_dense_with_channels_last = [](const Tensor& tensor) {
    return ops::channels_moved_last(tensor).is_contiguous();
  };
  const bool keeps_layout = ops::has_channels_last(input);
  std::optional<Tensor> given = options.out;
  if (!given && keeps_layout) given = ops::empty_with_channels_last(input.device(), type, shape);
  const auto takes_view = [&](const Tensor& out) {
    return out.is_contiguous() || is_dense_with_channels_last(out);
  };
  return ops::produce(
      {"batch_norm", inputs, type, shape, given, takes_view}, [&](const Tensor& out) {
        const std::uint64_t channels = shape[1];
        const std::uint64_t places = out.size() / channels;
        const bool last = is_dense_with_channels_last(out) && (channels > 1 || places == shape[0]);
        const auto matrices = [&](const Tensor& tensor) {
          return last ? ops::channels_moved_last(tensor).reshape({places, channels})
                      : tensor.reshape({shape[0], channels, places / shape[0]});
        };
        (type == DType::f64 ? normalise<double> : normalise<float>)(ops::as_matrix(matrices(input)),
                                                                    last, channels, options,
                                                                    matrices(out));
      });
}

}  // namespace wavekiln
