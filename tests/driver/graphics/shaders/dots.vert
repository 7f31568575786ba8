#version 460
// A point for each pixel in turn, round after round. Each round is nearer than the last.
layout(location = 0) out vec4 color;
void main() {
  int round = gl_VertexIndex / (137 * 75) + gl_InstanceIndex;
  vec2 pixel = vec2(gl_VertexIndex % 137, gl_VertexIndex / 137 % 75) + 0.5;
  gl_Position = vec4(2 * pixel / vec2(137, 75) - 1, 0.9 - round / 256.0, 1);
  gl_PointSize = 1;
  color = vec4(round);
}
