#version 460
#extension GL_GOOGLE_include_directive : require
#include "fragment.glsl"
layout(binding = 1) uniform sampler2D image;
layout(location = 0) in vec4 color;
void main() {
  result = vec4(texture(image, color.xy).r, texture(image, color.xy, 1.5).r,
                textureQueryLod(image, color.xy));
}
