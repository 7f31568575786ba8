// IR that loads the texels of a filter, which takes most of its time.
#pragma once

#include "raster/view_code.h"

namespace wavekiln::raster {

/// The words of the texels at one or two columns, which run fastest, in the rows that start at
/// these texels. Two columns are neighbours that have been wrapped by `mode`.
std::vector<Terms> load_grid(const ViewCode& view, const Terms& rows, const Terms& columns,
                             Wrap mode);

}  // namespace wavekiln::raster
