#version 450
#define TILE 32
#define ROWS 8
layout(local_size_x = TILE, local_size_y = ROWS) in;
layout(binding = 0) readonly buffer Source { float source[]; };
layout(binding = 1) writeonly buffer Result { float result[]; };
layout(push_constant) uniform Constants { uint width; uint height; };

shared float tile[TILE][TILE + 1];

void main() {
  uvec2 local = gl_LocalInvocationID.xy;
  uvec2 from = gl_WorkGroupID.xy * TILE + local;
  for (uint j = 0; j < TILE; j += ROWS)
    if (from.x < width && from.y + j < height)
      tile[local.y + j][local.x] = source[(from.y + j) * width + from.x];
  barrier();
  uvec2 to = gl_WorkGroupID.yx * TILE + local;
  for (uint j = 0; j < TILE; j += ROWS)
    if (to.x < height && to.y + j < width)
      result[(to.y + j) * height + to.x] = tile[local.x][local.y + j];
}
