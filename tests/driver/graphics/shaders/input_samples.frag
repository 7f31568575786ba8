#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 2, input_attachment_index = 0) uniform subpassInput resolved;
layout(binding = 3, input_attachment_index = 1) uniform subpassInputMS samples;
void main() {
  result = vec4(subpassLoad(resolved).r, subpassLoad(samples, 1).r, subpassLoad(samples, 2).r,
                subpassLoad(samples, 3).r);
}
