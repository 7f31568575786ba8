// Collects the draws and clears of a rendering, and carries them out in two parallel steps: jobs of
// primitives are shaded into bins, and then each tile runs through its bins in the commands' order.
// So the picture does not depend on the threads.
#pragma once

#include <functional>

#include "render/worker.h"

namespace wavekiln::render {

class Scene {
 public:
  /// The area and the layers are cut down to what the attachments have.
  void begin(const Targets& targets);
  [[nodiscard]] const Targets& targets() const { return commands_.targets; }

  /// Whether `flush` has nothing to do.
  [[nodiscard]] bool is_empty() const { return commands_.jobs.empty(); }

  void clear(Clear clear);
  /// There is a source for each of the vertex program's attributes. The arguments are all but the
  /// calls'.
  void draw(const Draw& draw, std::span<const AttributeSource> sources,
            std::span<const Word> vertex_arguments, std::span<const Word> fragment_arguments);
  /// Carries out what has been collected, and leaves it in the attachments' memory.
  void flush() { finish(false); }
  /// The same, with the resolves. Nothing is drawn until the next `begin`.
  void end();

  Counts counts;  ///< Of all that has ever been carried out.
  /// If it is set, it hears the seconds that a shader took, on average over the threads at work.
  std::function<void(const std::string&, double)> report_time;

 private:
  void need(const LateCode& code);
  void add(const Commands::Job& job, std::uint64_t elements);
  void finish(bool is_last);
  void carry_out_jobs(bool is_last);
  /// Does jobs from `first` on until the bins are large, and gives the first that is left.
  std::size_t bin_jobs(std::size_t first, std::span<Worker> binners);
  void draw_tiles(std::span<Worker> binners, bool is_last);

  Commands commands_;
  std::uint64_t elements_ = 0;  ///< Of the jobs, with something more for each.
  std::vector<const LateCode*> to_compile_;
  std::vector<Worker> workers_;
  std::vector<std::size_t> busy_tiles_;
};

}  // namespace wavekiln::render
