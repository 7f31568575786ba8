#version 460
#extension GL_GOOGLE_include_directive : require
#extension GL_KHR_shader_subgroup_quad : require
#include "fragment.glsl"
void main() {
  float name = 1000 * pixel.y + pixel.x;
  result = vec4(subgroupQuadSwapHorizontal(name), subgroupQuadSwapVertical(name),
                subgroupQuadSwapDiagonal(name), subgroupQuadBroadcast(name, 2));
}
