// What the vertex shaders of scenes share.
#include "vertex.glsl"
layout(location = 3) in vec4 shift;
layout(location = 1) out vec4 linear;
layout(location = 2) out vec4 level;

void shift_and_pass_on() {
  pass_on();
  gl_Position += shift * position.w;
  linear = level = color;
}
